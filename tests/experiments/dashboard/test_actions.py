"""Acts that must not do other than what staff saw or meant."""

import json
import re

import pytest

from experiments import results
from experiments.lifecycle import services as lifecycle
from experiments.lifecycle.rankers import promote_winner
from experiments.models import Experiment, StoredReport
from experiments.presentation.draft import review_draft
from experiments.results.freezing import freeze_if_over
from experiments.studies.selectors import pseudonym
from tagging.errors import RefusedError
from tagging.site.members import set_opted_out
from tagging.site.selectors import current_site
from tests.experiments.studies import (
    ARMS,
    day,
    draft,
    launched,
    on_day,
    rate,
    rate_with_a_winner,
    report_of,
    tagged_movie,
)
from tests.factories import make_member

pytestmark = pytest.mark.usefixtures("half_a_day_into_the_study")
PAGE = "/dashboard/experiments/study/"


def test_a_launch_is_refused_if_the_draft_changed_after_it_was_confirmed(client, researcher):
    study = draft()
    confirmation = client.get(f"{PAGE}launch/").text
    assert all(arm in confirmation for arm in ARMS) and "11 March 2024" in confirmation
    lifecycle.edit_draft(experiment=study, name="study", rankers=("random", "extended"))
    seen = {"seen": re.search(r'name="seen" value="(.*?)"', confirmation)[1]}
    assert "Someone has edited" in client.post(f"{PAGE}manage/launch/", seen, follow=True).text
    assert not Experiment.objects.get().launched_at


def test_a_deleted_drafts_acts_stay_out_of_the_next_study_with_its_slug(client, researcher):
    draft()
    assert "Delete the draft" in client.get(f"{PAGE}delete/").text and Experiment.objects.exists()
    client.post(f"{PAGE}manage/delete/")
    assert [act["action"].split()[0] for act in report_of(launched())["audit"]] == ["Drafted", "Launched"]


def test_an_extended_study_runs_on_and_never_gets_the_final_test(study, movie, ann):
    launched("next", starts_at=day(20), ends_at=day(30))
    for end, cause in ((day(9), "after the present one"), (day(21), "“next” starts")):
        with pytest.raises(RefusedError, match=cause):
            lifecycle.extend(experiment=study, ends_at=end, reason="Too few raters")
    lifecycle.extend(experiment=study, ends_at=day(15), reason="Too few raters")
    with on_day(12):
        rate(ann, movie, noir=1)
    with on_day(15):
        report = report_of(study)
    assert (report["state"], report["thumbs"], report["always_valid"]) == ("finished", 1, True)
    assert "Extended from 2024-03-11 00:00 to 2024-03-16 00:00 UTC" in [
        act["action"] for act in report["audit"]
    ]


def test_a_reader_who_met_the_old_end_does_not_freeze_a_study_that_was_extended_meanwhile(study):
    as_read = Experiment.objects.get(pk=study.pk)
    lifecycle.extend(experiment=study, ends_at=day(15), reason="Too few raters")
    with on_day(10):
        freeze_if_over(as_read)
        report = results.read_report(study)
    assert (report["state"], report["frozen"], study.finished_at) == ("running", False, None)


@pytest.mark.slow
def test_a_winner_is_not_promoted_past_a_sample_ratio_alarm(study):
    rate_with_a_winner([tagged_movie() for _ in range(8)])
    with on_day(10):
        report = report_of(study)
        assert report["verdict"]["winner"]
        report["health"][0]["status"] = "alarm"
        StoredReport.objects.update(text=json.dumps(report))
        with pytest.raises(RefusedError, match="voids its verdict"):
            promote_winner(experiment=study)
    assert current_site().default_ranker == "concise"


def test_exclude_names_the_member_and_refuses_one_who_can_not_take_part(
    client, researcher, study, movie, ann
):
    def exclude(member):
        return client.post(
            f"{PAGE}manage/exclude_member/", {"member": member, "reason": "A bot"}, follow=True
        ).text

    assert f"Member {ann.pk} takes no part" in exclude(ann.pk) and not study.exclusions.exists()
    set_opted_out(member=(left := make_member("left")), opted_out=True)
    assert "(left) takes no part" in exclude(left.pk) and not study.exclusions.exists()
    busy = make_member("busy")
    rate(busy, movie, noir=1)
    link = re.search(r'href="([^"]*)#exclude_member">Exclude<', client.get(f"{PAGE}manage/").text)[1]
    filled_in = client.get(link).context["forms"]["exclude_member"]["member"].value()
    assert f"Excluded {pseudonym(study, busy.pk)} (busy)" in exclude(filled_in)


def test_a_browsing_study_is_planned_from_stated_assumptions_before_any_thumb():
    study = draft()
    assert "state what you assume" in review_draft(study, {}).plan
    plan = review_draft(study, {"raters_per_week": 45, "thumbs_per_rater": 31}).plan
    assert plan.startswith(
        "Assuming 45 new raters a week who give 31 thumbs each, finding a gain of 7 points"
    )
    assert "thumbs_per_rater" in review_draft(study, {"raters_per_week": 45}).planner.errors
