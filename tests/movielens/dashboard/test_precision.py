"""The overview's thumbs-up precision by week."""

from datetime import UTC, datetime, timedelta

import pytest

from movielens.dashboard.precision import count_precision
from tagging import clock
from tagging.common.access import RESEARCHERS
from tagging.models import Member, Tag
from tagging.tags.services import apply_tag, store_thumb
from tagging.training.services import rescale_starters
from tests.factories import make_member, make_movie, make_running_experiment

pytestmark = pytest.mark.django_db

MONDAY, WEEK = datetime(2024, 1, 1, tzinfo=UTC), timedelta(weeks=1)
POOR, GOOD = [1, 0, 1, 2, 1], [3, 4, 3, 4, 4]


@pytest.fixture
def movie():
    with clock.at(MONDAY):
        movie = make_movie(tags=dict.fromkeys(["a", "b", "c", "d"], 1))
        rescale_starters()
    return movie


def thumb(movie, when, ups, *, source="", applies=False):
    """For each number in `ups`, a new member thumbs that many of the four tags up, and the rest down."""
    with clock.at(when):
        for liked in ups:
            member = Member.objects.create(source=source, external_id=str(Member.objects.count()))
            for place, tag in enumerate(Tag.objects.order_by("key")):
                if applies:
                    apply_tag(member=member, movie=movie, name=tag.name)
                store_thumb(member=member, movie=movie, tag=tag, value=1 if place < liked else -1)


def counted():
    with clock.at(MONDAY + 3 * WEEK):
        return count_precision()


def test_a_weeks_interval_counts_members_and_not_thumbs(movie):
    thumb(movie, MONDAY, POOR[:2])
    thumb(movie, MONDAY + WEEK - timedelta(seconds=1), POOR[2:])
    (week,) = counted()["weeks"]
    assert (week["monday"], week["precision"], week["thumbs"], week["raters"]) == ("2024-01-01", 0.25, 20, 5)
    # With equal numbers of thumbs, it is the t interval of the five members' shares.
    assert (week["low"], week["high"]) == pytest.approx((0.0305, 0.4695), abs=1e-4)
    assert counted()["trend"] == "25% of thumbs were up. It takes a second week to show a change."


def test_thumbs_that_would_mislead_are_left_out(movie):
    thumb(movie, MONDAY - WEEK, GOOD)
    thumb(movie, MONDAY, GOOD, applies=True)
    thumb(movie, MONDAY, GOOD, source=Member.PANEL_SOURCE)
    thumb(movie, MONDAY + WEEK, GOOD[:4])
    assert counted() == {"weeks": [], "trend": ""}


@pytest.mark.parametrize(
    ("first", "last", "said"),
    [
        (POOR, GOOD, "more than they did: 90% of thumbs were up in the last week shown, against 25%"),
        (GOOD, POOR, "less than they did: 25%"),
        (POOR, [0, 0, 4, 4, 4], "no clear change: 60%"),
        ([4] * 5, [4] * 5, "no clear change: 100%"),
    ],
)
def test_the_sentence_claims_only_a_change_that_chance_would_not_explain(movie, first, last, said):
    thumb(movie, MONDAY, first)
    thumb(movie, MONDAY + 2 * WEEK, last)
    assert said in counted()["trend"] and "study" not in counted()["trend"]


def test_the_overview_has_advice_until_it_can_plot_and_marks_a_studys_weeks(movie, client):
    with clock.at(MONDAY + 3 * WEEK):
        client.force_login(make_member("rae", RESEARCHERS).user)
        assert "Once 5 members have thumbed" in client.get("/dashboard/").text
        thumb(movie, MONDAY, [4] * 5)
        thumb(movie, MONDAY + 3 * WEEK, GOOD)
        make_running_experiment()
        assert "A study’s arms chose tags" in client.get("/dashboard/").text
        assert "A study ran that week" in client.get("/dashboard/?svg=precision").text
    assert [week["study"] for week in counted()["weeks"]] == [False, True]
