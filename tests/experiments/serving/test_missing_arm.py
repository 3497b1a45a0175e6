"""A study whose arm has lost its ranker."""

import pytest

from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment, Exposure, Pause
from experiments.studies.checks import missing_for_studies
from experiments.studies.live import live_study
from experiments.studies.selectors import audit_trail, own_pause
from movielens import tasks
from tagging.errors import RefusedError
from tests.experiments.panels import draft_panel, launched_panel, tagged_movies, take_part
from tests.factories import make_member, make_movie, make_running_experiment

pytestmark = pytest.mark.django_db
CAUSE = "The ranker gone is missing. No working package adds it, and no file of scores has its name."


def set_first_ranker(experiment, ranker):
    experiment.arms.filter(position=0).update(ranker=ranker)


def test_the_first_page_that_needs_the_ranker_pauses_the_study_once_and_logs_why(client, caplog):
    study = make_running_experiment(["gone", "random"])
    for number in range(10):
        make_movie(id=number + 1, tags={"noir": 1})
    client.force_login(make_member().user)
    for _ in range(2):
        assert "noir" in client.get("/movies/").text
    assert (study.state, Pause.objects.count(), Exposure.objects.count()) == ("paused", 1, 0)
    assert list(audit_trail(study).values_list("action", "reason", "actor")) == [
        ("Paused itself", CAUSE, None)
    ]
    assert caplog.text.count(CAUSE) == 1


def test_the_worker_pauses_it_without_a_visitor_and_it_resumes_only_once_fixed(monkeypatch):
    monkeypatch.setattr(tasks, "NIGHTLY", {})
    study = make_running_experiment()
    tasks.catch_up()
    assert study.state == "running"
    set_first_ranker(study, "gone")
    tasks.catch_up()
    assert own_pause(study).reason == CAUSE
    with pytest.raises(RefusedError, match=f"can't be resumed. {CAUSE} Fix it"):
        lifecycle.resume(experiment=study)
    set_first_ranker(study, "random")
    tasks.catch_up()
    assert study.state == "paused"
    lifecycle.resume(experiment=study)
    lifecycle.pause(experiment=study, reason="A holiday")
    assert own_pause(study) is None


def test_a_process_that_comes_second_adds_no_pause(monkeypatch):
    make_running_experiment(["gone", "random"])
    read_earlier = live_study()
    monkeypatch.setattr(lifecycle, "live_study", lambda: read_earlier)
    for _ in range(2):
        lifecycle.pause_if_an_arm_is_missing()
    assert Pause.objects.count() == 1


@pytest.mark.slow
def test_neither_design_can_be_launched_with_a_missing_ranker():
    tagged_movies()
    browsing = lifecycle.draft_experiment(slug="study", name="Study", rankers=["extended", "random"])
    for draft in (browsing, draft_panel()):
        set_first_ranker(draft, "gone")
        with pytest.raises(RefusedError, match=f"can't be launched. {CAUSE} Fix it"):
            lifecycle.launch(experiment=draft)
    assert not Experiment.objects.exclude(launched_at=None).exists()


@pytest.mark.slow
def test_a_launched_panel_goes_on_with_its_stored_lists():
    tagged_movies()
    panel = launched_panel()
    set_first_ranker(panel, "gone")
    lifecycle.pause_if_an_arm_is_missing()
    lifecycle.pause(experiment=panel, reason="Lunch")
    lifecycle.resume(experiment=panel)
    take_part(panel)
    assert set(panel.credited_thumbs.values_list("arm__position", flat=True)) == {0, 1}
    assert missing_for_studies() == []
