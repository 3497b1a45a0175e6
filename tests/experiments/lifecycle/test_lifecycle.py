from datetime import UTC, datetime

import pytest

from experiments.lifecycle import services as lifecycle
from experiments.lifecycle.rankers import promote_winner
from experiments.models import Experiment, Exposure
from experiments.results import freeze_ended
from experiments.studies.live import live_study
from experiments.studies.selectors import audit_trail
from tagging.common.site import audit
from tagging.errors import RefusedError
from tagging.site.selectors import current_site
from tests.experiments.studies import (
    ARMS,
    counts,
    day,
    draft,
    launched,
    on_day,
    rate,
    rate_with_a_winner,
    report_of,
    tagged_movie,
)

pytestmark = pytest.mark.usefixtures("half_a_day_into_the_study")


def test_a_study_lasts_three_months_from_its_launch_by_default():
    study = draft(starts_at=None, ends_at=None)
    with on_day(4):
        lifecycle.launch(experiment=study)
    assert (study.starts_at, study.ends_at) == (day(4), datetime(2024, 6, 5, tzinfo=UTC))


def test_a_chosen_end_survives_a_late_launch_unless_it_has_passed():
    study = draft()
    with on_day(10), pytest.raises(RefusedError, match="end date has passed"):
        lifecycle.launch(experiment=study)
    with on_day(4):
        lifecycle.launch(experiment=study)
    assert (study.starts_at, study.ends_at) == (day(4), day(10))


def test_the_same_ranker_twice_makes_an_a_a_test():
    study = draft(rankers=["random", "random"], weights=[1, 3])
    assert list(study.arms.values_list("name", "ranker", "weight")) == [
        ("random", "random", 1),
        ("random-2", "random", 3),
    ]


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"slug": "two words"}, "A slug is"),
        ({"name": " "}, "a name"),
        ({"rankers": ["random"]}, "2 to 8 arms"),
        ({"rankers": ["random", "best"]}, "no ranker “best”"),
        ({"weights": [1]}, "one weight"),
        ({"weights": [1, 0]}, "one weight"),
        ({"ends_at": day(0)}, "after the start"),
        ({"ends_at": day(9_000)}, "within 5 years"),
        ({"planned_raters": 0}, "raters"),
    ],
)
def test_a_bad_design_is_refused_and_stores_nothing(design, message):
    with pytest.raises(RefusedError, match=message):
        draft(**design)
    assert not Experiment.objects.exists()


def test_a_refused_edit_keeps_the_arms():
    study = draft()
    with pytest.raises(RefusedError):
        lifecycle.edit_draft(experiment=study, name="x", rankers=["random"])
    assert tuple(study.arms.values_list("ranker", flat=True)) == ARMS


def test_a_launch_locks_the_design(study):
    with pytest.raises(RefusedError, match="is running, so it can't be edited"):
        lifecycle.edit_draft(experiment=study, name="x", rankers=ARMS)
    for act in (lifecycle.launch, lifecycle.delete_draft):
        with pytest.raises(RefusedError, match="is running"):
            act(experiment=study)


def test_one_study_runs_at_a_time_and_a_stop_frees_its_dates(study):
    launched("after", starts_at=day(10), ends_at=day(20))
    rival = draft("rival", starts_at=day(5), ends_at=day(8))
    with pytest.raises(RefusedError, match="One browsing study runs at a time, and “study”"):
        lifecycle.launch(experiment=rival)
    lifecycle.stop(experiment=study, reason="Wrong arms")
    lifecycle.launch(experiment=rival)
    for number, slug in [(1, None), (5, "rival"), (10, "after")]:
        with on_day(number):
            assert (live_study() and live_study().experiment.slug) == slug


def test_it_starts_and_ends_on_its_dates_although_no_job_runs(study, movie, ann):
    for number, tag, state in [
        (-0.1, "noir", "scheduled"),
        (0, "heist", "running"),
        (10, "twist", "finished"),
    ]:
        with on_day(number):
            rate(ann, movie, **{tag: 1})
            assert study.state == state
    with on_day(30):
        freeze_ended()
    report = report_of(study)
    assert (report["frozen"], report["as_of"], counts(report)) == (True, "2024-03-11T00:00:00Z", (1, 1))
    assert not report["always_valid"]


def test_nothing_counts_during_a_pause(study, movie, ann):
    rate(ann, movie, noir=1)
    lifecycle.pause(experiment=study, reason="Outage")
    rate(ann, movie, heist=1)
    assert study.state == "paused"
    lifecycle.resume(experiment=study)
    rate(ann, movie, twist=-1)
    assert counts(report_of(study)) == (1, 2)
    assert Exposure.objects.count() == 2


def test_an_early_stop_keeps_the_always_valid_intervals(study, movie, ann):
    rate(ann, movie, noir=1)
    lifecycle.stop(experiment=study, reason="Enough")
    rate(ann, movie, heist=1)
    freeze_ended()
    report = report_of(study)
    assert (report["state"], report["always_valid"], counts(report)) == ("stopped", True, (1, 1))


@pytest.mark.parametrize("act", [lifecycle.pause, lifecycle.stop])
def test_an_action_without_a_reason_is_not_done(study, act):
    with pytest.raises(RefusedError, match="Give a reason"):
        act(experiment=study, reason=" ")
    assert report_of(study)["state"] == "running"


def test_the_audit_trail_holds_each_action_and_those_on_rankers_while_it_ran(study, researcher):
    for number in (-2, 0.2, 11):
        with on_day(number):
            audit(actor=None, subject="ranker:extended", action=f"Pinned {number}")
    lifecycle.pause(experiment=study, reason="Outage", actor=researcher)
    lifecycle.resume(experiment=study, actor=researcher)
    trail = list(audit_trail(study))
    assert [act.action.split(" with")[0] for act in trail] == [
        *("Drafted", "Launched", "Pinned 0.2", "Paused", "Resumed")
    ]
    assert (trail[3].actor, trail[3].reason) == (researcher, "Outage")


@pytest.mark.slow
def test_one_action_makes_the_winner_the_default_once_the_study_is_over(study, client, researcher):
    rate_with_a_winner([tagged_movie() for _ in range(6)])
    with pytest.raises(RefusedError, match="before it is over"):
        promote_winner(experiment=study)
    with on_day(10):
        assert "Make tag-length the site’s default" in client.get(study.get_absolute_url()).text
        page = client.post(f"{study.get_absolute_url()}manage/promote/", follow=True)
    assert "tag-length is the site’s default" in page.text
    assert current_site().default_ranker == "tag-length"
    assert audit_trail(study).filter(action__startswith="Made its winner", actor=researcher).exists()


def test_a_study_without_a_winner_promotes_nothing(study):
    with on_day(10), pytest.raises(RefusedError, match=r"has no winner\. Inconclusive"):
        promote_winner(experiment=study)
