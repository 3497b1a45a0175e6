"""Adding a member's own tags, removing them and undoing that, and their limits."""

from datetime import UTC, datetime

import pytest

from tagging.models import Application, RateCount, Tag, Thumb
from tagging.tags import events
from tagging.tags.services import apply_tag, store_thumb
from tests.factories import make_movie
from tests.movielens.pages.test_pages import IN_PLACE, chips, post

pytestmark = pytest.mark.django_db


def stored(member):
    return list(member.applications.values_list("tag", "spelling", "origin", "created_at"))


@pytest.mark.parametrize("comma", ",،，、")
def test_each_typed_tag_counts_against_the_hourly_limit(client, member, comma):
    post(client, make_movie(), tags=comma.join(["a", "b", f'"c{comma} d"', "A"]))
    assert RateCount.objects.get().used == member.applications.count() == 3


@pytest.mark.parametrize("typed", ["good, " + "x" * 256, ",".join(map(str, range(51))), "x," * 2501])
def test_a_refused_line_applies_none_of_its_tags(client, member, typed):
    assert (post(client, make_movie(), tags=typed).status_code, Tag.objects.count()) == (400, 0)


@pytest.mark.parametrize("origin", ["typed", "adopted", "suggested"])
def test_undo_puts_a_tag_back_as_it_was_though_each_form_is_sent_twice(client, member, origin):
    movie = make_movie()
    tag = apply_tag(member=member, movie=movie, name="<b>, C", origin=origin)
    before = stored(member)
    for _ in range(2):
        page = client.get(post(client, movie, act=f"remove:{tag.pk}").url).text
        assert "Removed “&lt;b&gt;, C” from your tags" in page and f'value="undo:{tag.pk}"' in page
        assert stored(member) == []
    for _ in range(2):
        assert post(client, movie, act=f"undo:{tag.pk}").url.endswith(f"#own-{movie.pk}-{tag.pk}")
        assert (stored(member), member.turn_downs.count()) == (before, 0)


def test_adopting_a_tag_that_one_removed_earlier_is_no_undo(client, member):
    movie, long_ago = make_movie(tags={"noir": 1}), datetime(2020, 1, 1, tzinfo=UTC)
    shared, own = (
        apply_tag(member=member, movie=movie, name=n, created_at=long_ago) for n in ("noir", "own")
    )
    for tag, status in ((shared, 200), (own, 400)):
        post(client, movie, act=f"remove:{tag.pk}")
        assert post(client, movie, IN_PLACE, act=f"adopt:{tag.pk}").status_code == status
    adopted = member.applications.get()
    assert adopted.origin == "adopted" and adopted.created_at > long_ago
    post(client, movie, act=f"undo:{own.pk}")
    assert f"{movie.pk}:{own.pk}" not in client.session["removed tags"]


@pytest.mark.parametrize(("verb", "thumbs", "own"), [("up", [1], 0), ("down", [-1], 0), ("adopt", [], 1)])
def test_a_button_sent_twice_leaves_what_it_asked_for(client, member, verb, thumbs, own):
    movie = make_movie(tags={"noir": 1})
    for _ in range(2):
        assert post(client, movie, IN_PLACE, act=f"{verb}:{Tag.objects.get().pk}").status_code == 200
        assert ([thumb.value for thumb in Thumb.objects.all()], member.applications.count()) == (thumbs, own)


def test_a_member_can_give_one_movie_only_so_many_tags(client, member, monkeypatch):
    monkeypatch.setattr(events, "MAX_TAGS_ON_A_MOVIE", 3)
    movie, message = make_movie(tags={"noir": 1}), "at most 3 tags, and have given this one"
    post(client, movie, tags="a, b")
    assert f"{message} 2" in post(client, movie, tags="c, d").text
    assert post(client, movie, tags="a, b, c").status_code == 302
    assert message in post(client, movie, IN_PLACE, act=f"adopt:{Tag.objects.get(key='noir').pk}").text
    refused = client.post(f"/api/v1/movies/{movie.pk}/tags/", {"name": "d"}, "application/json")
    assert (refused.status_code, message in refused.json()["error"]["message"]) == (400, True)
    assert post(client, make_movie(), tags="a").status_code == 302
    assert member.applications.filter(movie=movie).count() == 3


def test_tags_stored_past_the_limit_can_all_be_read_sent_again_and_removed(client, member, monkeypatch):
    movie = make_movie()
    first, *_ = (apply_tag(member=member, movie=movie, name=name) for name in "abcde")
    monkeypatch.setattr(events, "MAX_TAGS_ON_A_MOVIE", 3)
    monkeypatch.setattr("movielens.pages.browse.OWN_TAGS_ON_A_PAGE", 3)
    page = client.get(movie.get_absolute_url())
    earlier = client.get(page.context["own"].next_url)
    assert chips(earlier, "own") + chips(page, "own") == list("abcde") and "Earlier tags" in page.text
    assert post(client, movie, tags="a").status_code == 302
    post(client, movie, act=f"remove:{first.pk}")
    assert member.applications.count() == 4


@pytest.mark.slow
def test_no_page_reaches_a_megabyte_through_a_members_longest_tags(client, member):
    """A quote takes six bytes in HTML. Each list here is longer than its page shows."""
    movies = [make_movie() for _ in range(20)]
    for movie in movies:
        for number in range(160 if movie is movies[0] else 8):
            for letter in "ab":
                tag = apply_tag(member=member, movie=movie, name=f"{letter}{number}".rjust(255, '"'))
            store_thumb(member=member, movie=movie, tag=tag, value=Thumb.UP)
            Application.objects.filter(movie=movie, tag=tag).delete()
    for address in ("/me/?all", "/movies/", movies[0].get_absolute_url()):
        page = client.get(address)
        assert page.status_code == 200 and 400_000 < len(page.content) < 1_000_000, address
