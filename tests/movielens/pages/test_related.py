"""Related tags, "More like this" and a member's suggestions, on pages and in the API."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from experiments.models import Exposure
from tagging.models import MovieTag, Tag
from tagging.serving.refresh import refresh_features
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag
from tests.factories import make_running_experiment
from tests.movielens.pages.browsing import api, film, found, link, mark, related, similar, thumb, titles

pytestmark = pytest.mark.django_db


def test_a_related_tag_is_excluded_and_its_chip_removed_by_links(client, shelf):
    page = client.get(f"/tags/{find_tag('space').pk}/")
    narrowed = client.get(link(page, r"Without C\+\+ &amp; co"))
    assert {shown.movie.title for shown in narrowed.context["lists"]} == {"Moon", "Solaris"}
    assert link(narrowed, 'Remove from the search: without C[^"]*') == "/movies/?tag=space&page=1"


def test_related_tags_narrow_and_say_something_new(client):
    for title in "AB":
        film(title, "zombies", "zombie", "horror", "robot", "robots", "to see", "twist", "spam")
    film("C", "zombies", "horror")
    refresh_features()
    Tag.objects.filter(key="to see").update(filing=True)
    MovieTag.objects.filter(tag__key="twist").update(spoiler=True)
    Tag.objects.filter(key="spam").update(hidden=True)
    assert related(client, "tag=zombies") == ["robot"]
    assert related(client, "") == []


def test_related_tags_hold_one_spelling_of_each(client):
    film("A", "space", "astronaut")
    film("B", "spaces", "astronauts")
    assert related(client, "tag=space") == ["astronaut"]


def test_excluding_a_tag_does_not_give_away_what_it_spoils(client, shelf):
    mark("spoiler", shelf["Moon"], "clones")
    assert "Moon" in found(client, "without=clones")
    assert "Moon" not in found(client, "without=clones&spoilers=true")
    assert found(client, "tag=space&tag=clones") == []


def test_more_like_this_says_which_tags_are_shared(client, shelf):
    assert list(similar(client, shelf["Moon"]).items()) == [
        ("Solaris", ["lonely", "space"]),
        ("Alien", ["space"]),
    ]
    assert (
        "Both tagged: <bdi>lonely</bdi>&nbsp;· <bdi>space</bdi>"
        in client.get(shelf["Moon"].get_absolute_url()).text
    )
    assert "More like this" not in client.get(film("Untagged").get_absolute_url()).text


def test_between_movies_that_share_as_much_the_same_genre_leads(client):
    film("Thriller", "romance", genres=["Comedy", "Thriller"])
    film("Comedy", "romance", genres=["Comedy"])
    assert list(similar(client, film("Asked", "romance", genres=["Comedy"]))) == ["Comedy", "Thriller"]


@pytest.mark.parametrize("side", ["Moon", "Solaris"])
@pytest.mark.parametrize("flag", ["spoiler", "hidden"])
def test_a_spoiler_or_hidden_tag_links_no_movies_in_either_direction(client, shelf, side, flag):
    MovieTag.objects.filter(movie=shelf[side], tag__key="lonely").update(**{flag: True})
    assert similar(client, shelf["Moon"])["Solaris"] == ["space"]
    Tag.objects.filter(key="space").update(hidden=True)
    assert similar(client, shelf["Moon"]) == similar(client, shelf["Solaris"]) == {}


def test_a_tag_that_is_voted_down_links_no_movies(client, shelf):
    thumb(shelf["Ring"], "horror", -1, times=2)
    assert "Ring" not in similar(client, shelf["Alien"])


def test_a_members_picks_follow_their_tags_and_thumbs_up(client, member, shelf):
    seen = film("Seen", "horror", "space")
    apply_tag(member=member, movie=seen, name="lonely")
    thumb(seen, "horror", 1, member=member)
    thumb(seen, "space", -1, member=member)
    mark("spoiler", shelf["Moon"], "lonely")
    picks = api(client, "me/picks/")
    shared = {row["title"]: [tag["name"] for tag in row["shared_tags"]] for row in picks["from_your_tags"]}
    assert shared == {"Alien": ["horror"], "Ring": ["horror"], "Solaris": ["lonely"]}
    assert titles(picks["needing_a_thumb"]) == ["Moon"]
    assert re.search("From your tags.*Solaris.*These need a thumb.*Moon", client.get("/me/").text, re.DOTALL)


def test_well_known_movies_need_a_thumb_until_they_have_some(client, member):
    film("Known", a=2)
    judged, _ = film("Judged", b=4), film("Best known", c=3)
    thumb(judged, "b", 1)
    apply_tag(member=member, movie=film("Only mine"), name="d")
    assert titles(api(client, "me/picks/")["needing_a_thumb"]) == ["Best known", "Known", "Judged"]


def test_the_lists_are_the_same_in_a_study_and_are_nobodys_exposure(client, member, shelf):
    apply_tag(member=member, movie=shelf["Ring"], name="horror")

    def lists():
        return similar(client, shelf["Moon"]), api(client, "me/picks/"), client.get("/me/").context["picks"]

    outside, order = lists(), (found(client, "tag=space"), related(client, "tag=space"))
    make_running_experiment()
    assert lists() == outside
    client.get(shelf["Moon"].get_absolute_url())
    assert [exposure.movie for exposure in Exposure.objects.all()] == [shelf["Moon"]]
    assert (found(client, "tag=space"), related(client, "tag=space")) == order


@pytest.mark.slow
def test_the_lists_take_as_many_queries_for_many_movies_as_for_few(client, member, shelf):
    apply_tag(member=member, movie=shelf["Ring"], name="lonely")
    addresses = ["/movies/?tag=space&without=horror&page=1", shelf["Moon"].get_absolute_url(), "/me/"]

    def queries(address):
        client.get(address)
        with CaptureQueriesContext(connection) as made:
            client.get(address)
        return len(made)

    for number in range(4):  # a short "More like this" takes a query more, to fill it
        film(f"First {number}", "space", "lonely")
    few = list(map(queries, addresses))
    for number in range(15):
        film(f"More {number}", "space", "lonely", f"tag {number % 5}")
    assert list(map(queries, addresses)) == few
