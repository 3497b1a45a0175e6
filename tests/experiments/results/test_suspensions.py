"""What a suspension, and a removal that outlasts its request, do to a study."""

from functools import partial

import pytest

from experiments.export.files import export_study
from experiments.lifecycle.exclusions import exclude_member, lift_exclusion
from experiments.models import CreditedThumb, Exclusion, FrozenThumb
from experiments.results import freeze_ended
from movielens.accounts import sweeps
from movielens.accounts.services import delete_account
from movielens.moderation.services import suspend, undo_suspension
from tagging.errors import RefusedError
from tagging.models import Application
from tests.experiments.studies import counts, on_day, rate, report_of
from tests.factories import make_member
from tests.spammers import in_small_batches

pytestmark = pytest.mark.usefixtures("half_a_day_into_the_study")
for_spam = partial(suspend, reason="Ann Smith sells pills", actor=None)
undone = partial(undo_suspension, actor=None)


@pytest.fixture
def ann(db):
    return make_member("ann")


@pytest.fixture(autouse=True)
def thumbs(half_a_day_into_the_study, study, movie, ann, bo):
    rate(ann, movie, noir=-1, heist=-1)
    rate(bo, movie, noir=1)


def acts_of_moderators(report):
    return [act["action"].split(",")[0] for act in report["audit"] if act["action"].startswith("A moderator")]


def test_a_running_study_logs_a_suspension_and_its_undoing_and_leaves_the_thumbs_out_between(study, ann):
    suspension = for_spam(member=ann)
    report = report_of(study)
    assert counts(report) == (1, 1) and report["without_exclusions"]["thumbs"] == 3
    assert "Smith" not in str(report)
    undone(suspension=suspension)
    report = report_of(study)
    assert counts(report) == (1, 3) and report["exclusions"] == []
    assert acts_of_moderators(report) == ["A moderator suspended a member", "A moderator undid a suspension"]


def test_a_tagger_who_took_no_part_is_logged_and_not_excluded(study):
    for_spam(member=Application.objects.first().member)
    assert acts_of_moderators(report_of(study)) == ["A moderator suspended a member"]
    assert not Exclusion.objects.exists()


def test_a_researchers_exclusion_and_a_suspension_do_not_lift_each_other(study, ann):
    suspension = for_spam(member=ann)
    with pytest.raises(RefusedError, match="is suspended"):
        lift_exclusion(experiment=study, exclusion_id=Exclusion.objects.get().pk, reason="Why not")
    exclude_member(experiment=study, member=ann, reason="A bot")
    undone(suspension=suspension)
    assert counts(report_of(study)) == (1, 1)


@pytest.mark.parametrize("is_frozen", [True, False])
def test_a_study_that_has_ended_is_unchanged_by_a_suspension_or_an_undo(study, ann, bo, is_frozen):
    earlier = for_spam(member=bo)
    with on_day(11):
        if is_frozen:
            freeze_ended()
        for_spam(member=ann)
        undone(suspension=earlier)
        report = report_of(study)
    assert counts(report) == (0, 2)
    assert acts_of_moderators(report) == ["A moderator suspended a member"]


def test_a_frozen_studys_export_is_the_same_after_its_tagger_is_suspended(study, tmp_path):
    with on_day(11):
        export_study(experiment=study, folder=tmp_path / "before")
        for_spam(member=Application.objects.first().member)
        export_study(experiment=study, folder=tmp_path / "after")
    for name in ("thumb_details.csv", "exposures.csv", "report.json"):
        assert (tmp_path / "before" / name).read_text() == (tmp_path / "after" / name).read_text()


@pytest.mark.parametrize("batches", [0, 2])
def test_a_study_that_ends_while_a_member_is_being_removed_keeps_none_of_their_thumbs(
    study, ann, monkeypatch, batches
):
    in_small_batches(monkeypatch)
    delete_account(user=ann.user, remove_contributions=True)
    for _ in range(batches):
        sweeps.sweep_batch(ann.pk, 1)
    assert CreditedThumb.objects.filter(member=ann).count() == (1 if batches else 2)
    with on_day(11):
        assert counts(report_of(study)) == (1, 1)
        sweeps.finish_sweeps()
    assert FrozenThumb.objects.count() == CreditedThumb.objects.count() == 1
