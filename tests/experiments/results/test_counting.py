"""Exclusions, the daily log, exposure counts and health."""

import pytest

from experiments.lifecycle import exclusions
from experiments.lifecycle import services as lifecycle
from experiments.lifecycle.lookups import find_member
from experiments.models import CreditedThumb
from experiments.results import daily, thumb_log
from experiments.studies.selectors import pseudonym
from tagging.common import jobs
from tagging.errors import RefusedError
from tagging.models import Member
from tests.experiments.studies import (
    counts,
    day,
    expose,
    health,
    logged,
    on_day,
    rate,
    report_of,
    tagged_movie,
    tags_shown,
)
from tests.factories import make_member

pytestmark = pytest.mark.usefixtures("half_a_day_into_the_study")


def exclude(study, start, end):
    return exclusions.exclude_period(experiment=study, starts_at=day(start), ends_at=day(end), reason="Bug")


def test_the_last_state_counts_once_and_taking_back_removes_it(study, movie, ann):
    rate(ann, movie, noir=1, heist=1, twist=1)
    rate(ann, movie, noir=1, heist=-1, twist=0)
    assert counts(report_of(study)) == (1, 2)


def test_events_are_read_to_the_microsecond_and_in_time_order(study, movie, ann):
    for number, tag in [(2.999_999_999_9, "noir"), (1, "heist"), (2.123_456_7, "twist")]:
        with on_day(number):
            rate(ann, movie, **{tag: 1})
    stored = sorted(instant.timestamp() for instant in CreditedThumb.objects.values_list("set_at", flat=True))
    assert thumb_log.read_thumb_log(study).time.tolist() == pytest.approx(stored, abs=4e-7, rel=0)


def test_exclusions_filter_events_before_the_last_state_is_taken(study, movie, ann):
    rate(ann, movie, noir=1)
    with on_day(1):
        rate(ann, movie, noir=-1, heist=-1)
    with on_day(2):
        rate(ann, movie, twist=1)
        daily.log_precision()
        exclusion = exclude(study, 1, 2)
        report = report_of(study)
        assert (counts(report), counts(report["without_exclusions"])) == ((2, 2), (1, 3))
        assert logged(report) == [(1, 1), (1, 1)]
        assert CreditedThumb.objects.count() == 4

        exclusions.lift_exclusion(experiment=study, exclusion_id=exclusion.pk, reason="No bug")
        report = report_of(study)
    assert (counts(report), report["without_exclusions"], logged(report)) == ((1, 3), None, [(1, 1), (0, 2)])
    assert [act["reason"] for act in report["audit"][-2:]] == ["Bug", "No bug"]


def test_an_excluded_member_is_left_out_of_thumbs_and_exposures_past_and_future(study, movie, ann, bo):
    rate(ann, movie, noir=1)
    rate(bo, movie, noir=-1)
    with on_day(1):
        exclusions.exclude_member(experiment=study, member=bo, reason="A bot")
        rate(bo, movie, heist=-1)
        report = report_of(study)
    assert (counts(report), counts(report["without_exclusions"]), tags_shown(report)) == ((1, 1), (1, 3), 3)
    assert report["exclusions"][0]["member"] == pseudonym(study, bo.pk)


@pytest.mark.parametrize(
    ("period", "message"), [((2, 1), "end after"), ((10, 11), "outside the study"), ((0, 1), "already")]
)
def test_a_period_that_makes_no_sense_is_refused(study, period, message):
    exclude(study, 0, 1)
    with pytest.raises(RefusedError, match=message):
        exclude(study, *period)


def test_a_member_is_found_by_name_id_or_pseudonym_but_never_by_a_guess(study, movie, bo):
    ann = make_member("Ann")
    rate(ann, movie, noir=1)
    assert {find_member(text, study) for text in (" ann ", str(ann.pk), pseudonym(study, ann.pk))} == {ann}
    make_member(str(bo.pk))
    for text, message in [(str(bo.pk), "more than one"), ("nobody", "no member")]:
        with pytest.raises(RefusedError, match=message):
            find_member(text, study)


def test_a_late_job_logs_each_day_as_it_stood_and_a_second_run_adds_nothing(study, movie, ann, bo):
    rate(ann, movie, noir=1, heist=1)
    assert daily.log_precision() == 1
    with on_day(0.9):
        rate(bo, tagged_movie(["noir"]), noir=-1)
    with on_day(2):
        rate(ann, movie, noir=0)
    with on_day(3):
        assert (daily.log_precision(), daily.log_precision()) == (3, 0)
        report = report_of(study)
    assert logged(report) == [(2, 3), (2, 3), (1, 2)]
    bins = {(row["bin"], row["density_low"], row["density_high"]) for row in report["daily"] if row["bin"]}
    assert bins == {(1, 1, 2), (2, 3, 3)}


def test_distinct_assignments_and_tags_are_counted_once(study, movie, ann, bo):
    for member in (ann, bo, ann, ann, bo):
        rate(member, movie)
    shown = report_of(study)["shown"].values()
    assert [sum(arm[key] for arm in shown) for key in ("exposures", "pairs", "tags")] == [5, 2, 6]


def test_a_new_study_raises_no_alarm(study):
    with on_day(0.1):
        assert {check["status"] for check in report_of(study)["health"]} == {"waiting"}


@pytest.mark.parametrize(
    ("pairs", "ratio", "shown"),
    [((500, 520), "ok", "ok"), ((500, 700), "alarm", "ok"), ((500, 0), "alarm", "alarm")],
)
def test_sample_ratio_and_an_empty_arm(study, pairs, ratio, shown):
    expose(study, *pairs)
    assert (health(study, "Sample ratio")[0], health(study, "Exposures")[0]) == (ratio, shown)


def test_a_few_raters_who_give_most_thumbs_are_a_warning(study, movie):
    members = [Member.objects.create() for _ in range(11)]
    for member in members:
        rate(member, movie, noir=1)
    assert health(study, "Busiest raters") == ("ok", "The 5 busiest of 11 raters gave 45% of the thumbs.")
    rate(members[0], movie, heist=1, twist=1)
    assert health(study, "Busiest raters")[0] == "warning"


def test_a_nightly_job_that_did_not_run_is_a_warning_until_it_has(study):
    with on_day(2.5):
        jobs.run_nightly("log-precision", daily.log_precision)
        status, message = health(study, "Nightly jobs")
        assert status == "warning"
        assert message.startswith("Training did not run on the night of 2024-03-03.")
        jobs.run_nightly("train", lambda run: [])
        assert health(study, "Nightly jobs")[0] == "ok"


def test_an_ended_study_takes_no_more_exclusions(study):
    lifecycle.stop(experiment=study, reason="Enough")
    with pytest.raises(RefusedError, match="is final"):
        exclude(study, 0, 1)
