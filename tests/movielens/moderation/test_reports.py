"""A report that is accepted reaches the queue, through the page and through the API."""

import pytest

from tagging.models import ModerationAct, TagReport
from tagging.moderation.selectors import open_reports
from tagging.moderation.services import moderate, undo
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag, remove_tag
from tests.factories import make_member, make_movie
from tests.tagging.moderation.test_moderation import merge


@pytest.fixture
def movie(db):
    return make_movie(tags={"scifi": 1, "sci-fi": 1})


@pytest.fixture(params=["page", "api"])
def report(request, client, member, movie):
    def report(tag, reason):
        if request.param == "page":
            page = client.post(f"/movies/{movie.pk}/report/", {"tag": tag.pk, "reason": reason}, follow=True)
            assert "A moderator will look" in page.text
        else:
            address = f"/api/v1/movies/{movie.pk}/tags/{tag.pk}/report/"
            assert client.post(address, {"reason": reason}).status_code == 201

    return report


def queue():
    return [(row["tag__name"], row["spoiler"], row["spam"]) for row in open_reports()]


def dismiss(tag, movie):
    return moderate(kind=ModerationAct.Kind.DISMISS, tag=tag, movie=movie, actor=None)


def test_a_dismissed_tag_can_be_reported_again_and_undo_counts_the_member_once(report, movie):
    tag = find_tag("scifi")
    report(tag, "spam")
    dismissal = dismiss(tag, movie)
    report(tag, "spam")
    assert queue() == [("scifi", 0, 1)]
    assert dismissal.reports.count() == 1
    undo(act=dismissal, actor=None)
    assert queue() == [("scifi", 0, 1)]
    dismiss(tag, movie)
    assert queue() == []


def test_a_second_reason_joins_the_first_and_a_repeat_adds_nothing(report):
    for reason in ("spam", "spoiler", "spam"):
        report(find_tag("scifi"), reason)
    assert queue() == [("scifi", 1, 1)]
    assert (TagReport.objects.count(), open_reports().get()["reporters"]) == (2, 1)


@pytest.mark.parametrize(("waiting", "dismissed"), [("scifi", "sci-fi"), ("sci-fi", "scifi")])
def test_a_merge_keeps_an_open_report_beside_a_later_one_that_was_dismissed(
    report, movie, waiting, dismissed
):
    report(find_tag(waiting), "spam")
    report(find_tag(dismissed), "spoiler")
    dismissal = dismiss(find_tag(dismissed), movie)
    merge("scifi", "sci-fi")
    assert queue() == [("sci-fi", 0, 1)]
    undo(act=dismissal, actor=None)
    assert queue() == [("sci-fi", 1, 1)]


def test_a_report_from_a_page_rendered_before_a_merge_is_about_the_merged_tag(report):
    drawn = find_tag("scifi")
    merge("scifi", "sci-fi")
    report(drawn, "spam")
    assert queue() == [("sci-fi", 0, 1)]


def test_a_tag_leaves_the_queue_with_the_movie_and_returns_with_it(report, movie):
    author = make_member()
    tag = apply_tag(member=author, movie=movie, name="buy now")
    apply_tag(member=author, movie=make_movie(), name="buy now")
    report(tag, "spam")
    remove_tag(member=author, movie=movie, tag=tag)
    assert queue() == []
    apply_tag(member=author, movie=movie, name="buy now")
    assert queue() == [("buy now", 0, 1)]
