"""A panel's export."""

import json
import re
from collections import Counter
from hashlib import sha256

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from experiments import results
from experiments.export import codebook
from experiments.export.files import export_study
from experiments.lifecycle import services as lifecycle
from experiments.panel import joining
from experiments.presentation.plans import panel_plan
from experiments.studies.erasing import erase_answers
from tests.experiments.exports import assert_the_scripts_give_the_report, rows
from tests.experiments.panels import ARMS, finished_panel, launched_panel, tagged_movies, take_part, work

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _movies():
    tagged_movies()


def exported(experiment, folder):
    experiment.refresh_from_db()
    return export_study(experiment=experiment, folder=folder)


@pytest.mark.slow
def test_it_holds_the_answers_the_people_and_the_design_and_no_recruiters_id(tmp_path):
    panel = finished_panel(rankers=(*ARMS, "tag-share"))
    manifest, report = exported(panel, tmp_path), json.loads((tmp_path / "report.json").read_text())
    assert (manifest["version"], manifest["design"]) == (2, "panel")
    for name, (_, columns) in codebook.FILES.items():
        assert (tmp_path / name).read_text().splitlines()[0] == ",".join(columns)

    judgements = rows(tmp_path / "judgements.csv")
    assert Counter(row["attention_check"] for row in judgements) == {"0": 29 * 5, "1": 7 * 2}
    from_judgements = Counter(
        (row["member"], row["movie"], row["tag"], arm, str(int(row["answer"] == "up")), row["density"])
        for row in judgements
        for arm in json.loads(row["arms"])
        if row["with_exclusions"] == "1" and row["answer"] != "cant-tell"
    )
    assert from_judgements == Counter(tuple(row.values()) for row in rows(tmp_path / "thumbs.csv"))
    keys = ("state", "movies_judged", "failed_checks", "with_exclusions")
    assert Counter(tuple(map(row.get, keys)) for row in rows(tmp_path / "participants.csv")) == {
        ("finished", "4", "0", "1"): 6,
        ("failed checks", "4", "1", "0"): 1,
        ("unfinished", "1", "0", "0"): 1,
    }

    secrets = [*sum(panel.panel.participants.values_list("recruiter_id", "key"), ()), "DONE42"]
    assert not any(secret in path.read_text() for path in tmp_path.iterdir() for secret in secrets)
    digest = sha256((tmp_path / "preregistration.json").read_bytes()).hexdigest()
    written = (tmp_path / "methods.md").read_text()
    design, people, analysis = written[written.index("We compared three arms") :].split("\n\n")[:3]
    assert digest in design and analysis.endswith(report["measures"])
    assert "Of 8 who consented, 7 finished" in people and "6 participants, with 120 answers" in people
    assert (
        "**num-item-apps**. Prefers tags that many members applied" in written and "untrained" not in written
    )
    assert "tag-length minus num-item-apps is +50.0 points (95% interval +" in written
    assert "tag-share minus tag-length is −50.0 points (95% interval −" in written
    assert "belongs to one arm" not in (tmp_path / "codebook.md").read_text()
    assert report["measures"] in (tmp_path / "report.html").read_text()
    assert [each["tied"] for each in report["contrasts"]] == [False, True, False]
    assert_the_scripts_give_the_report(tmp_path)


@pytest.mark.slow
def test_it_leaves_out_who_withdrew_a_walk_through_and_work_after_the_close(tmp_path):
    panel = launched_panel(participants=3, checks=2)
    erase_answers(participant=take_part(panel, "gone"))
    work(joining.start_walkthrough(panel=panel.panel))
    take_part(panel, "ann")
    slow = take_part(panel, "slow", movies=1)
    lifecycle.stop(experiment=panel, reason="Enough")
    manifest = exported(panel, tmp_path / "first")
    assert (manifest["rows"]["participants.csv"], manifest["rows"]["judgements.csv"]) == (2, 3 * 7)
    work(slow, answer=lambda _: "up")
    exported(panel, tmp_path / "later")
    for path in (tmp_path / "first").iterdir():
        assert path.read_bytes() == (tmp_path / "later" / path.name).read_bytes(), path.name


def test_someone_can_join_while_the_participants_are_being_written():
    panel = launched_panel(participants=3)
    take_part(panel, "ann")
    newcomers = ["bo"]

    def join_once_consents_are_read(execute, sql, *rest):
        if newcomers and any("experiments_consent" in query["sql"] for query in queries):
            joining.join(panel=panel.panel, recruiter_id=newcomers.pop())
        return execute(sql, *rest)

    with (
        CaptureQueriesContext(connection) as queries,
        connection.execute_wrapper(join_once_consents_are_read),
    ):
        assert [row["state"] for row in results.participant_rows(panel)] == ["finished"]


@pytest.mark.slow
def test_the_methods_name_an_untrained_ranker_and_the_gain_that_was_planned(tmp_path):
    panel = launched_panel(participants=40, rankers=(*ARMS, "all-implicit"))
    sentence, _ = panel_plan(
        panel, list(panel.panel.pool.all()), {"gain": 2, "disagreement": 1.5, "noise": 0.2}
    )
    lifecycle.look(experiment=panel)
    exported(panel, tmp_path)
    methods = (tmp_path / "methods.md").read_text()
    assert methods.count("was untrained") == 1 and "The ranker of all-implicit was untrained" in methods
    planned = re.search(r"([\d.]+ points) with 80% power", sentence)[1]
    assert f"80% power for a difference of {planned} if participants disagree mildly" in methods


@pytest.mark.parametrize(
    ("checks", "allowed", "rule"),
    [
        (1, 0, "who passed the attention check."),
        (2, 0, "who failed none of the 2 attention checks."),
        (2, 1, "who failed at most 1 of the 2 attention checks."),
        (1, 1, "who finished before the panel closed."),
    ],
)
def test_the_exclusion_rule_reads_as_a_sentence(checks, allowed, rule):
    assert rule in launched_panel(checks=checks, failures_allowed=allowed).panel.preregistration
