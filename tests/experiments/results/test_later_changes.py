"""Merges and members' leaving reach a running study, and never a finished one."""

import pytest

from experiments.export.files import export_study
from experiments.models import FrozenExposures, FrozenThumb
from experiments.results import daily, freeze_ended, freezing, read_report, rows, update_reports
from movielens.accounts.services import delete_account
from movielens.moderation.services import merge, rename, undo
from tagging.errors import RefusedError
from tagging.models import Tag
from tagging.moderation.renaming import rename_tag
from tests.experiments.studies import counts, logged, on_day, rate, report_of, tags_shown
from tests.factories import make_member

pytestmark = pytest.mark.usefixtures("half_a_day_into_the_study")


def merge_into(source, target):
    return merge(source=Tag.objects.get(key=source), target=Tag.objects.get(key=target), actor=None)


@pytest.mark.parametrize(("source", "target"), [("noir", "heist"), ("heist", "noir")])
@pytest.mark.parametrize(
    ("thumbs", "expected"),
    [
        ([("noir", -1), ("heist", 1)], (1, 1)),
        ([("noir", 1), ("heist", 1), ("noir", -1)], (0, 1)),
        ([("noir", 1), ("heist", -1), ("heist", 0)], (1, 1)),
    ],
)
def test_a_member_who_thumbed_both_merged_tags_counts_once_as_on_the_site(
    study, movie, ann, source, target, thumbs, expected
):
    for number, (tag, value) in enumerate(thumbs):
        with on_day(number / 10):
            rate(ann, movie, **{tag: value})
    merge_into(source, target)
    assert counts(report_of(study)) == expected == (ann.thumbs.filter(value=1).count(), ann.thumbs.count())
    rate(ann, movie, **{target: 0})
    assert counts(report_of(study)) == (0, 0)


def test_the_tags_shown_and_the_daily_log_follow_a_merge(study, movie, ann):
    rate(ann, movie, noir=1, heist=1)
    with on_day(1):
        daily.log_precision()
        merge_into("noir", "heist")
        rate(ann, movie)
        report = report_of(study)
    assert (tags_shown(report), logged(report)) == (2, [(1, 1)])
    assert report["audit"][-1]["action"] == "Counted again, as “noir” was merged into “heist”"


@pytest.mark.parametrize(("when", "expected"), [(2, ((1, 2), 3)), (11, ((0, 1), 2))])
def test_undoing_a_merge_reaches_a_running_study_and_not_an_ended_one(study, movie, ann, when, expected):
    rate(ann, movie, noir=1)
    with on_day(1):
        rate(ann, movie, heist=-1)
        act = merge_into("noir", "heist")
    with on_day(when):
        undo(act=act, actor=None)
        report = report_of(study)
    assert (counts(report), tags_shown(report)) == expected
    assert ann.thumbs.count() == 2


@pytest.mark.parametrize(("remove", "expected"), [(True, (0, 1)), (False, (1, 2))])
def test_a_leaving_member_takes_their_thumbs_out_of_a_running_study_if_they_wish(
    study, movie, bo, remove, expected, large
):
    leaver = make_member()
    rate(leaver, movie, noir=1)
    rate(bo, movie, noir=-1)
    with on_day(1):
        daily.log_precision()
        update_reports()
        delete_account(user=leaver.user, remove_contributions=remove)
        study.refresh_from_db()
        assert (read_report(study) is None) == remove
        update_reports()
        assert counts(read_report(study)) == expected
        assert logged(read_report(study)) == [expected]


@pytest.mark.parametrize("frozen_first", [True, False])
def test_an_ended_study_is_the_same_after_a_merge_and_a_removal(study, movie, tmp_path, frozen_first):
    leaver = make_member()
    rate(leaver, movie, noir=1, heist=-1)
    with on_day(11):
        if frozen_first:
            freeze_ended()
            study.refresh_from_db()
        export_study(experiment=study, folder=tmp_path / "before")
        merge_into("noir", "heist")
        delete_account(user=leaver.user, remove_contributions=True)
        assert counts(report_of(study)) == (1, 2)
        export_study(experiment=study, folder=tmp_path / "after")
    for name in ["thumb_details.csv", "exposures.csv", *["report.json", "daily.csv"] * frozen_first]:
        assert (tmp_path / "before" / name).read_text() == (tmp_path / "after" / name).read_text()


def test_a_freeze_that_was_cut_short_goes_on_and_copies_nothing_twice(study, movie, ann, bo, monkeypatch):
    monkeypatch.setattr(rows, "BATCH", 1)
    monkeypatch.setattr(freezing, "THUMBS_AT_ONCE", 2)
    rate(ann, movie, noir=1, heist=1, twist=-1)
    rate(bo, movie, noir=1, heist=1)
    with on_day(10):
        with monkeypatch.context() as killed:
            killed.setattr(freezing, "_store_result", lambda *_: None)
            freeze_ended()
        FrozenThumb.objects.filter(pk__gt=FrozenThumb.objects.order_by("pk")[2].pk).delete()
        FrozenExposures.objects.latest("through").delete()
        freeze_ended()
    tags = FrozenThumb.objects.order_by("pk").values_list("tag", flat=True)
    assert list(tags) == ["noir", "heist", "twist", "noir", "heist"]
    assert tags_shown(report_of(study)) == 6 and len(list(rows.exposure_rows(study))) == 2


def test_a_renaming_can_be_undone_after_a_thumb_on_the_tag_was_taken_back(study, movie, ann):
    act = rename_tag(tag=Tag.objects.get(key="noir"), name="dark", actor=None)
    rate(ann, movie, dark=1)
    rate(ann, movie, dark=0)
    undo(act=act, actor=None)
    assert Tag.objects.get(pk=act.tag_id).name == "noir"
    assert counts(report_of(study)) == (0, 0)


def test_an_ended_study_keeps_a_tags_name_through_a_renaming_and_its_undoing(study, movie, ann):
    rate(ann, movie, noir=1)
    renaming = rename(tag=Tag.objects.get(key="noir"), name="film noir", actor=None)
    with on_day(11):
        undo(act=renaming, actor=None)
        rename(tag=Tag.objects.get(key="noir"), name="dark", actor=None)
    assert FrozenThumb.objects.get().tag == "film noir"


def test_no_request_freezes_a_large_study_and_changes_wait_for_the_worker(
    study, movie, client, researcher, large
):
    leaver = make_member()
    rate(leaver, movie, noir=1)
    with on_day(11):
        assert client.get("/api/v1/experiments/study/").status_code == 409
        for change in (
            lambda: merge_into("noir", "heist"),
            lambda: rename(tag=Tag.objects.get(key="noir"), name="dark", actor=None),
            lambda: delete_account(user=leaver.user, remove_contributions=True),
        ):
            with pytest.raises(RefusedError, match="being stored"):
                change()
        assert leaver.thumbs.exists() and not FrozenThumb.objects.exists()
        freeze_ended()
        merge_into("noir", "heist")
    assert FrozenThumb.objects.get().tag == "noir"
