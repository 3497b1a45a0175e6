import re

import pytest

from experiments.models import CreditedThumb, Exposure
from tagging.common.site import update_site
from tagging.models import MovieTag, Tag, Thumb
from tagging.tags.selectors import find_tag
from tests.factories import make_movie, make_running_experiment

FIRST = [f"first {number:02}" for number in range(30)]
REST = [f"rest {number:02}" for number in range(40)]


@pytest.fixture
def movie(db):
    update_site(default_ranker="num-item-apps")
    return make_movie(id=1, tags=dict.fromkeys(FIRST, 2) | dict.fromkeys(REST, 1))


def names(html):
    return re.findall(r'aria-label="Thumb up: ([^"]+)"', html)


def thumb(client, verb, name):
    return client.post("/movies/1/tags/", {"act": f"{verb}:{find_tag(name).pk}"})


@pytest.mark.slow
def test_every_visible_tag_can_be_reached_once(client, movie):
    MovieTag.objects.filter(tag=find_tag("rest 01")).update(hidden=True)
    MovieTag.objects.filter(tag=find_tag("rest 02")).update(spoiler=True)
    ranked, _, rest = client.get("/movies/1/").text.partition("All tags")
    assert sorted(names(ranked)) == FIRST
    assert 'href="/movies/1/?page=2#all-tags"' in rest
    assert re.search(r"<summary>Spoiler</summary><div><a [^>]+>rest 02<", rest)
    later = client.get("/movies/1/?page=2").text.partition("All tags")[2]
    assert names(rest) + names(later) == [name for name in REST if name != "rest 01"]


@pytest.mark.slow
def test_a_thumb_on_a_tag_outside_the_list_can_be_taken_back_on_the_page(client, member, movie):
    thumb(client, "down", "rest 39")
    thumbed = (
        client.get("/movies/1/").text.partition("Other tags that you thumbed")[2].partition("All tags")[0]
    )
    assert names(thumbed) == ["rest 39"]
    assert f'value="clear:{find_tag("rest 39").pk}"' in thumbed
    thumb(client, "clear", "rest 39")
    assert "Other tags that you thumbed" not in client.get("/movies/1/").text


@pytest.mark.parametrize(("query", "number"), [("", 1), ("?page=2", 2)])
@pytest.mark.slow
def test_without_javascript_a_thumb_there_returns_to_the_open_list(client, member, movie, query, number):
    form = client.get(f"/movies/1/{query}").text.partition('<form id="unranked"')[2]
    sent = {"act": f"down:{find_tag('rest 39').pk}", "next": re.search(r'name="next" value="(.*?)"', form)[1]}
    place = client.post("/movies/1/tags/", sent).url
    assert place == f"/movies/1/?page={number}#unranked"
    assert '<details id="all-tags" open>' in client.get(place).text


@pytest.mark.slow
def test_a_thumb_moves_no_tag_to_another_page(client, member, movie):
    thumb(client, "up", "rest 00")
    assert names(client.get("/movies/1/?page=2").text.partition("All tags")[2]) == REST[30:]


def test_a_movie_with_no_tag_worth_showing_says_so(client, db):
    make_movie(id=1, tags={"in my queue": 1})
    Tag.objects.update(filing=True)
    page = client.get("/movies/1/").text
    assert names(page.partition("TagLens found none worth showing")[2]) == ["in my queue"]


@pytest.mark.slow
def test_they_are_no_arms_exposure(client, member, movie):
    make_running_experiment(["num-item-apps", "tag-share"])
    client.get("/movies/1/")
    client.get("/api/v1/movies/1/tags/")
    assert sorted(Exposure.objects.get().tag_ids) == [find_tag(name).pk for name in FIRST]
    thumb(client, "up", "rest 00")
    assert (Thumb.objects.count(), CreditedThumb.objects.count()) == (1, 0)


@pytest.mark.slow
def test_a_page_that_is_refused_is_no_exposure(client, member, movie):
    make_running_experiment(["num-item-apps", "tag-share"])
    assert client.get("/movies/1/?page=0").status_code == 400
    assert not Exposure.objects.exists()


@pytest.mark.slow
def test_the_api_lists_them_with_ones_own_thumbs(client, member, movie):
    thumb(client, "down", "rest 39")
    page = client.get("/api/v1/movies/1/tags/?page=4").json()
    assert [(tag["name"], tag["thumb"]) for tag in page["results"]] == [
        *((name, None) for name in REST[30:39]),
        ("rest 39", "down"),
    ]
    assert page["next"] is None
