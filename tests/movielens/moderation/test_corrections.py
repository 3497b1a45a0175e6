"""`concise` on a site: what the job stores, and how moderators correct it."""

import json

import pytest
from django.core.management import call_command

from movielens.moderation.services import merge, rename
from tagging import tasks
from tagging.common.site import update_site
from tagging.models import Application, Member, ModerationAct, Shortlist, Tag
from tagging.moderation.corrections import mark_filing_label, mark_near_duplicates
from tagging.moderation.services import moderate
from tagging.serving import refresh
from tagging.serving.tag_lists import rank_tags
from tagging.tags.counters import rebuild_counters
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag
from tagging.training import services as training
from tests.factories import make_member, make_movie, rank_by_votes

pytestmark = pytest.mark.django_db


@pytest.fixture
def movie():
    made = make_movie(
        id=1, tags={"zombies": 9, "zombie film": 8, "to see": 7, "mall": 6, "horror": 5, "malls": 4}
    )
    rank_by_votes()
    refresh.refresh_if_stale()
    return made


@pytest.fixture
def moderator(client):
    client.force_login(make_member(group="Moderators").user)
    return client


def shown(movie, limit=3, **options):
    return [tag.name for tag in rank_tags(movies=[movie], viewer=None, limit=limit, **options)[0].tags]


def correct(client, name, kind, **fields):
    url = f"/moderation/tags/{find_tag(name).pk}/correct/"
    return client.post(url, {"kind": kind, **fields}, follow=True).text


def undo_latest(client):
    client.post(f"/moderation/log/{ModerationAct.objects.filter(undone_at=None).latest('pk').pk}/undo/")


def assert_shows_now_and_after_a_refresh(movie, expected):
    assert shown(movie) == expected
    refresh.refresh_if_stale()
    assert shown(movie) == expected


def test_pages_the_api_and_the_command_show_the_same_choice(client, movie, capsys):
    expected = ["zombies", "mall", "horror", "zombie film"]
    assert [tag["name"] for tag in client.get("/api/v1/movies/1/").json()["tags"]] == expected
    assert [tag["name"] for tag in client.get("/api/v1/movies/").json()["results"][0]["tags"]] == expected[:3]
    call_command("rank", "--movie=1", "--json")
    assert [row["tag"] for row in json.loads(capsys.readouterr().out)] == expected
    assert shown(movie, rankers={1: "extended"}) == ["zombies", "zombie film", "to see"]


def test_members_and_staff_are_told_what_was_passed_over_and_for_what(client, movie):
    said = client.get("/api/v1/movies/1/why/").json()
    assert [tag["name"] for tag in said["results"]] == shown(movie, limit=30)
    assert said["results"][-1]["reasons"] == [
        "Passed over for the first places: it says much the same as “zombies”."
    ]
    assert [tag["name"] for tag in said["left_out"]] == ["to see", "malls"]
    assert said["left_out"][-1]["reasons"] == ["Left out: it is another spelling of “mall”."]
    moderate(kind="spoiler", tag=find_tag("zombies"), movie=movie, actor=None)
    page = client.get("/movies/1/why/").text
    assert "same as a spoiler" in page and "note to themselves" in page
    client.force_login(make_member(group="Researchers").user)
    page = client.get("/dashboard/why/?movie=1").text
    assert "same as “zombies”" in page and "Left out: " in page


def test_a_movie_with_nothing_to_show_is_explained_too(client):
    make_movie(id=2, tags={"seen": 1})
    refresh.refresh_if_stale()
    page = client.get("/movies/2/").text
    assert 'href="/movies/2/why/"' in page and 'href="#add"' in page
    assert "shows none of their tags" in client.get("/movies/2/why/").text
    client.force_login(make_member(group="Researchers").user)
    assert "leads with no tag" in client.get("/dashboard/why/?movie=2").text


def test_only_its_author_sees_a_filing_label_in_a_search(client, member):
    apply_tag(member=member, movie=make_movie(), name="on my DVR")
    refresh.refresh_if_stale()
    assert "on my DVR" in client.get("/movies/").text
    client.logout()
    page = client.get("/movies/").text
    assert "on my DVR" not in page and "No tags yet" not in page


def test_a_moderator_sees_unmarks_and_marks_filing_labels_with_undo(moderator, movie):
    assert "<bdi>to see" in moderator.get("/moderation/filing-labels/").text
    assert "<bdi>to see" not in moderator.get("/moderation/filing-labels/?q=mall").text
    page = correct(moderator, "to see", "not-filing", next="/moderation/filing-labels/")
    assert "A moderator unmarked it" in page and "<h1>Filing labels" in page
    assert_shows_now_and_after_a_refresh(movie, ["zombies", "to see", "mall"])
    assert "is not marked as a filing label" in correct(moderator, "to see", "not-filing")
    correct(moderator, "mall", "filing")
    assert_shows_now_and_after_a_refresh(movie, ["zombies", "to see", "horror"])
    undo_latest(moderator)
    undo_latest(moderator)
    assert_shows_now_and_after_a_refresh(movie, ["zombies", "mall", "horror"])


def test_a_moderator_sees_unmarks_and_marks_repeats_with_undo(moderator, movie):
    assert "both on 1 movie" in moderator.get("/moderation/repeats/").text
    page = correct(moderator, "zombie film", "not-repeat", other="Zombies")
    assert "differs from" in page and "both on" not in page
    assert_shows_now_and_after_a_refresh(movie, ["zombies", "zombie film", "mall"])
    correct(moderator, "mall", "repeat", other="zombie film")
    assert_shows_now_and_after_a_refresh(movie, ["zombies", "zombie film", "horror"])
    assert "Marked as repeats" in moderator.get("/moderation/log/").text
    undo_latest(moderator)
    undo_latest(moderator)
    assert_shows_now_and_after_a_refresh(movie, ["zombies", "mall", "horror"])


@pytest.mark.parametrize(
    ("fields", "refusal"),
    [
        ({"kind": "repeat", "other": "nothing"}, "No movie has a tag of that name"),
        ({"kind": "repeat", "other": "Mall"}, "Those are the same tag"),
        ({"kind": "spoiler"}, "Choose what to do"),
    ],
)
def test_a_senseless_mark_is_refused(moderator, movie, fields, refusal):
    assert refusal in correct(moderator, "mall", **fields)
    assert not ModerationAct.objects.exists()


def test_marks_follow_a_renaming_and_stay_with_the_tag_that_a_merge_keeps(moderator, movie):
    mark_near_duplicates(tag=find_tag("zombies"), other=find_tag("mall"), same=True, actor=None)
    rename(tag=find_tag("mall"), name="shops", actor=None)
    apply_tag(member=Member.objects.create(), movie=movie, name="stores")
    merge(source=find_tag("stores"), target=find_tag("shops"), actor=None)
    refresh.refresh_if_stale()
    assert shown(movie)[:2] == ["zombies", "horror"]
    merge(source=find_tag("shops"), target=find_tag("zombies"), actor=None)
    refresh.refresh_if_stale()
    assert "A moderator marked it" not in moderator.get("/moderation/repeats/").text


def test_a_refresh_that_read_before_a_mark_does_not_undo_it(movie, monkeypatch):
    def read_and_then_mark(read=refresh.read_events, **options):
        events = read(**options)
        mark_filing_label(tag=find_tag("mall"), is_one=True, actor=None)
        return events

    monkeypatch.setattr(refresh, "read_events", read_and_then_mark)
    refresh.refresh_features()
    assert "mall" not in shown(movie)


def test_a_shortlist_full_of_filing_labels_gives_way_to_the_other_tags():
    movie, members = make_movie(id=1), Member.objects.bulk_create(Member() for _ in range(6))
    users = {f"seen {n}": 6 for n in range(15)} | {f"topic {n}": 2 for n in range(200)}
    tags = Tag.objects.bulk_create(Tag(key=name, name=name) for name in users)
    Application.objects.bulk_create(
        Application(member=member, movie=movie, tag=tag)
        for tag in tags
        for member in members[: users[tag.name]]
    )
    rebuild_counters()
    movie.refresh_from_db()
    training.rescale_starters()
    tasks.refresh_features()
    assert Shortlist.objects.filter(ranker="concise", version=1).exists()
    first = shown(movie, rankers={1: "concise"})
    assert len(first) == 3 and first == shown(movie, rankers={1: "concise"}, exact=True)


@pytest.mark.parametrize("answer", ["concise", "extended"])
def test_an_upgraded_site_is_offered_the_switch_until_staff_answer(client, answer):
    client.force_login(make_member(group="Researchers").user)
    assert "Switch to concise" not in client.get("/dashboard/").text
    update_site(default_ranker="extended")
    assert "Keep extended" in client.get("/dashboard/").text
    client.post("/dashboard/rankers/", {"act": "default", "ranker": answer})
    page = client.get("/dashboard/").text
    assert f"ranked by <strong>{answer}" in page and "Switch to concise" not in page
