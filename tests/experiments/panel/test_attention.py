import pytest

from experiments.models import Judgement, Participant, PoolMovie
from experiments.results.panel_rows import participant_rows
from tagging.models import Tag
from tests.experiments.panels import launched_panel, take_part
from tests.factories import make_movie

pytestmark = pytest.mark.django_db
State = Participant.State


@pytest.fixture(autouse=True)
def _bands():
    for band in ("Slayer", "Abba", "Can"):
        make_movie(band, genres=[], tags={"rock": 2, "seen live": 1})


def reads_and(otherwise):
    instructions = {"Attention check: choose “Yes” here": "up", "Attention check: choose “No” here": "down"}
    return lambda line: instructions.get(line.name, otherwise)


@pytest.mark.parametrize(("checks", "allowed"), [(3, 1), (1, 0)])
def test_one_answer_to_everything_fails_and_a_reader_passes_whatever_they_think(checks, allowed):
    panel = launched_panel(participants=6, movies=3, checks=checks, failures_allowed=allowed)
    for answer in Judgement.Answer.values:
        careless = take_part(panel, answer=lambda _, answer=answer: answer)
        assert (careless.state, careless.failed_checks) == (State.FAILED_CHECKS, checks)
        reader = take_part(panel, answer=reads_and(answer))
        assert (reader.state, reader.failed_checks) == (State.FINISHED, 0)
    assert sorted(row["failed_checks"] for row in participant_rows(panel)) == [0] * 3 + [checks] * 3


def test_a_panel_that_preregistered_unrelated_tags_as_checks_keeps_them():
    make_movie("Up", tags={"Pixar": 1})
    panel = launched_panel(participants=3, movies=1, checks=1, failures_allowed=0, pool_size=3)
    PoolMovie.objects.update(check_ids=[Tag.objects.get(name="Pixar").pk])
    failed = [take_part(panel, answer=lambda _, say=say: say).failed_checks for say in ("up", "down")]
    assert failed == [1, 0] == sorted((row["failed_checks"] for row in participant_rows(panel)), reverse=True)
    assert {each.name for each in Judgement.objects.all() if each.is_check} == {"Pixar"}
