"""What boxes offer as one types, and what a near miss is offered."""

import pytest

from experiments.models import Exposure
from tagging.models import MovieTag, Tag, TagSearch
from tagging.moderation.merging import merge_tags
from tagging.moderation.renaming import rename_tag
from tagging.moderation.services import undo
from tagging.search import tag_names
from tagging.search.tag_names import complete_tag, tags_containing
from tagging.serving.refresh import refresh_features
from tagging.tags.selectors import find_tag
from tagging.transfer.importing import import_data
from tests.factories import make_member, make_movie, make_running_experiment
from tests.needs import ROOT

pytestmark = pytest.mark.django_db


def names(tags):
    return [tag.name for tag in tags]


@pytest.mark.parametrize("find", [complete_tag, tags_containing])
def test_the_exact_tag_comes_first_and_later_words_match_without_accents(find):
    import_data(paths=[ROOT / "tests/cases/finding"])
    make_movie(tags={"time travel": 1, "time travel paradox": 2})
    first = {typed: find(typed)[0].name for typed in ("slow", "quillf", "DEJA", "timetravel")}
    assert list(first.values()) == ["slow", "Nora Quillfeather", "déjà vu", "time travel"]


@pytest.mark.parametrize("find", [complete_tag, tags_containing])
def test_merged_and_renamed_tags_are_known_by_their_old_names(find):
    make_movie(tags={"scifi": 1, "space opera": 1, "old name": 1, "scifi horror": 2})
    merge_tags(source=find_tag("scifi"), target=find_tag("space opera"), actor=None)
    act = rename_tag(tag=find_tag("old name"), name="fresh label", actor=None)
    assert names(find("scifi")) == ["space opera", "scifi horror"]
    assert names(find("old n")) == names(find("label")) == ["fresh label"]
    undo(act=act, actor=None)
    assert (names(find("name")), names(find("label"))) == (["old name"], [])


def test_tags_of_more_members_lead_and_signs_are_text():
    movie = make_movie(tags={"n%": 1, "na": 1, "nb": 2, "nc": 2, "on": 2, ":)": 1})
    MovieTag.objects.filter(tag__key="nb").update(spoiler=True)
    assert names(complete_tag("N")) == ["nb", "nc", "n%", "na"]
    assert names(complete_tag("N", movie.pk)) == ["nc", "n%", "na"]
    assert (names(complete_tag("n%")), names(complete_tag(":)"))) == (["n%"], [":)"])


def test_only_one_spelling_of_a_tag_is_offered():
    make_movie(tags={"sci fi": 1, "sci-fi": 3, "scifi": 1, "science": 2})
    assert names(complete_tag("sci")) == ["sci-fi", "science"]
    assert names(complete_tag("scifi")) == ["scifi"]


@pytest.mark.parametrize("small_tag", [{}, {"kubrick": 1}])
def test_a_surname_points_to_the_full_name_unless_that_is_hidden(client, small_tag):
    make_movie("Kubrick Remembered (2014)", tags={"Stanley Kubrick": 3, **small_tag})

    def offers():
        addresses = ["/api/v1/movies/?tag=kubrick", "/movies/?tag=kubrick", "/movies/?q=kubrick&page=1"]
        near, by_tag, by_title = map(client.get, addresses)
        offered = near.json()["near_tags"], by_tag.context["corrections"], by_title.context["meant_tag"]
        return ["Stanley Kubrick" in str(each) for each in offered]

    assert offers() == [True] * 3
    Tag.objects.filter(key="stanley kubrick").update(hidden=True)
    assert offers() == [False] * 3


def test_after_a_refresh_the_most_used_of_many_matches_are_considered(monkeypatch):
    monkeypatch.setattr(tag_names, "CONSIDERED", 2)
    make_movie(tags={"na": 1, "nb": 1, "nc": 1, "nz": 2})
    refresh_features()
    assert names(complete_tag("n")) == ["nz", "na"]


def test_a_near_miss_offers_the_near_tag_everywhere(client):
    make_movie(tags={"time travel": 1, "atmospheric": 1})
    assert names(complete_tag("atmosferic")) == ["atmospheric"]
    page = client.get("/movies/?tag=time+travl").text
    assert "the tag “<bdi>time travel</bdi>”" in page
    assert '<details class="filters">' in page  # if open, they would push the offer off a phone's screen
    near = client.get("/api/v1/movies/?tag=time+travl").json()["near_tags"]
    assert near == [{"id": find_tag("time travel").pk, "name": "time travel"}]
    client.force_login(make_member(group="Moderators").user)
    assert "<bdi>atmospheric</bdi>" in client.get("/moderation/tags/?q=atmosferic").text


@pytest.mark.parametrize("parameter", ["tag", "without"])
def test_a_near_tag_takes_the_place_of_the_miss_and_the_rest_of_the_search_stays(client, parameter):
    make_movie(genres=["War"], tags={"time travel": 1, "funny": 1})
    query = f"?tag=funny&{parameter}=time+travl&genre=War"
    corrected = f"/movies/?tag=funny&amp;{parameter}=time+travel&amp;genre=War"
    assert f'Did you mean <a href="{corrected}"' in client.get(f"/movies/{query}").text
    assert client.get(f"/api/v1/movies/{query}").json()["near_tags"][0]["name"] == "time travel"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("timetravel", "time travel"),
        ("Time-Travel", "time-travel"),
        ("deja vu", "déjà vu"),
        ("heisdead", None),
    ],
)
def test_a_title_search_offers_the_tag_with_the_same_letters_unless_it_spoils(client, typed, meant):
    make_movie(tags={"time-travel": 1, "time travel": 2, "déjà vu": 1, "he is dead": 1})
    MovieTag.objects.filter(tag__key="he is dead").update(spoiler=True)
    assert client.get("/movies/", {"q": typed, "page": 1}).context["meant_tag"] == (meant and find_tag(meant))


@pytest.mark.parametrize(
    ("typed", "tags"),
    [
        ("tom reel", ["Tom Reel"]),
        ("reel", ["Tom Reel"]),
        ("Heist", ["heist"]),
        ("heist, tom reel", ["heist", "Tom Reel"]),
        ("guns, money", ["guns", "money"]),
        ("heist, nonsense", []),
        ("alien", []),
        ("tom", []),
        ("love, actually", []),
    ],
)
def test_the_search_box_lists_a_tag_unless_a_well_known_title_matches(client, typed, tags):
    make_movie("Alien (1979)", tags={"alien": 6, "heist": 6, "Tom Reel": 3, "guns": 1, "money": 1})
    make_movie("Love Actually (2003)", tags={"love": 1, "actually": 1})
    make_movie("Heist (2001)")
    make_movie("Tombstone (1993)", tags={"western": 2})
    page = client.get("/movies/", {"q": typed}, follow=True)
    assert [each.name for each in page.context["tags"].wanted] == tags


def test_a_search_that_was_taken_for_a_tag_logs_only_its_list_and_links_to_the_titles(client):
    make_running_experiment()
    tagged, titled = make_movie(tags={"heist": 6}), make_movie("Tower Heist (2011)", tags={"towers": 1})
    client.force_login(make_member().user)
    assert 'href="/movies/?q=heist&amp;page=1"' in client.get("/movies/?q=heist", follow=True).text
    assert [exposure.movie for exposure in Exposure.objects.all()] == [tagged]
    assert TagSearch.objects.count() == 1
    assert client.get("/movies/?q=heist&page=1").context["page"].rows == [titled]


def test_weak_matches_come_with_near_titles_on_the_page_and_in_the_api(client):
    meant = make_movie("Lanterns (1999)")
    make_movie("Lanternsdale Revisited (2001)")
    assert client.get("/api/v1/movies/?q=lanterns").json()["near_titles"] == []
    assert "Did you mean" not in client.get("/movies/?q=lanterns").text
    answer = client.get("/api/v1/movies/?q=lanternsd").json()
    assert [movie["title"] for movie in answer["results"]] == ["Lanternsdale Revisited"]
    assert answer["near_titles"][0] == {"id": meant.pk, "title": "Lanterns", "year": 1999}
    assert f'Did you mean <a href="/movies/{meant.pk}/">' in client.get("/movies/?q=lanternsd").text


def test_the_search_box_offers_no_withheld_tag_and_logs_nothing(client):
    make_running_experiment()
    movie = make_movie(
        "Ghost Lamp (1999)", tags={"ghost story": 1, "ghost all along": 2, "ghost slur": 2, "ghost spam": 2}
    )
    MovieTag.objects.filter(tag__key="ghost all along").update(spoiler=True)
    MovieTag.objects.filter(tag__key="ghost spam").update(hidden=True)
    Tag.objects.filter(key="ghost slur").update(hidden=True)
    client.force_login(make_member().user)
    assert client.get("/movies/complete/?q=ghos").json()["results"] == [
        {"name": "Ghost Lamp (1999)", "kind": "Movie", "url": movie.get_absolute_url()},
        {"name": "ghost story", "kind": "Tag", "url": f"/tags/{find_tag('ghost story').pk}/"},
    ]
    for near_miss in ("ghost all alnog", "ghost slurr", "ghost spamm"):
        assert not {"ghost all along", "ghost slur", "ghost spam"} & {
            each["name"] for each in client.get("/movies/complete/", {"q": near_miss}).json()["results"]
        }
    assert not Exposure.objects.exists() and not TagSearch.objects.exists()
    assert client.get("/movies/complete/").json() == {"results": []}
    assert client.get("/movies/complete/", {"q": "x" * 301}).status_code == 400


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("romance", "romance"),
        ("tom reel", "Tom Reel"),
        ("alien", "Alien (1979)"),
        ("roman", "Romance (1999)"),
    ],
)
def test_a_whole_tag_leads_the_search_box_unless_a_better_known_title_matches(client, typed, first):
    make_movie("Romance (1999)")
    make_movie("Alien (1979)", tags={"alien": 1, "romance": 6, "Tom Reel": 1})
    make_movie("Tom (2001)", tags={"cats": 2})
    assert client.get("/movies/complete/", {"q": typed}).json()["results"][0]["name"] == first


def test_a_search_that_finds_no_tagged_movie_offers_a_tag_by_a_later_word(client):
    def offered():
        return client.get("/movies/?q=quillfeather&page=1").context["meant_tag"]

    make_movie(tags={"Nora Quillfeather": 1})
    assert offered().name == "Nora Quillfeather"
    MovieTag.objects.update(spoiler=True)
    assert offered() is None
    make_movie("Quillfeather (2001)", tags={"Nora Quillfeather": 1})
    assert offered() is None
