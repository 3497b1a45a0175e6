"""Turning a suggestion down."""

import re

import pytest

from movielens.accounts.services import delete_account
from movielens.ops.backup.services import back_up, restore
from tagging.common import jobs
from tagging.models import Member, SuggestionOffer, Tag, TurnDown
from tagging.moderation.merging import merge_tags
from tagging.site.members import set_opted_out
from tagging.suggestions import suggesting
from tagging.suggestions.selectors import movie_suggestions
from tagging.suggestions.services import turn_down_suggestion, undo_turn_down
from tagging.tags.counters import strays
from tagging.tags.services import apply_tag
from tests.factories import make_member
from tests.movielens.suggested import (
    FOR_ZOMBIES,
    IN_PLACE,
    ZOMBIES,
    accept,
    offered,
    post,
    suggested_movie,
    tag,
    tag_elsewhere,
    with_synopsis,
)

pytestmark = pytest.mark.django_db
WITHOUT_HORROR = FOR_ZOMBIES - {"horror"}


@pytest.fixture
def movie(db, monkeypatch):
    tag_elsewhere()
    return suggested_movie(monkeypatch)


def act(client, movie, verb, name="horror", **options):
    return post(client, movie, act=f"{verb}:{tag(name).pk}", **options)


def undoable(client, movie):
    return re.findall(r'aria-label="Undo turning down: ([^"]*)"', client.get(movie.get_absolute_url()).text)


def turned_down_by_another(movie, name="horror"):
    other = make_member()
    turn_down_suggestion(member=other, movie=movie, tag=tag(name))
    return other


@pytest.mark.parametrize("opted_out", [False, True])
@pytest.mark.parametrize(("headers", "status"), [(IN_PLACE, 200), ({}, 302)])
def test_it_stays_away_until_it_is_undone(client, member, movie, headers, status, opted_out):
    set_opted_out(member=member, opted_out=opted_out)
    for _ in range(2):
        assert act(client, movie, "turn-down", headers=headers).status_code == status
    jobs.run_job(suggesting.JOB, suggesting.train_suggester)
    assert (offered(client, movie), undoable(client, movie)) == (WITHOUT_HORROR, ["horror"])
    for _ in range(2):
        assert act(client, movie, "restore", headers=headers).status_code == status
    assert (offered(client, movie), undoable(client, movie)) == (FOR_ZOMBIES, [])
    assert SuggestionOffer.objects.exists() is not opted_out


def test_one_that_is_accepted_and_removed_does_not_come_back(client, member, movie):
    accept(client, movie, "horror")
    act(client, movie, "remove")
    assert offered(client, movie) == WITHOUT_HORROR
    assert undoable(client, movie) == ["horror"]


def test_removing_a_typed_tag_turns_nothing_down(client, member, movie):
    post(client, movie, tags="horror")
    act(client, movie, "remove")
    assert offered(client, movie) == FOR_ZOMBIES


def test_three_members_withdraw_it_for_everyone_on_that_movie_alone(client, member, movie):
    other_movie = with_synopsis(ZOMBIES)
    jobs.run_job(suggesting.JOB, suggesting.read_synopses)
    first, _ = turned_down_by_another(movie), turned_down_by_another(movie)
    assert offered(client, movie) == FOR_ZOMBIES
    turned_down_by_another(movie)
    assert (offered(client, movie), undoable(client, movie)) == (WITHOUT_HORROR, [])
    assert offered(client, other_movie) == FOR_ZOMBIES
    undo_turn_down(member=first, movie=movie, tag=tag("horror"))
    assert offered(client, movie) == FOR_ZOMBIES


def test_another_form_of_it_does_not_take_its_place(member, movie):
    singular = apply_tag(member=make_member(), movie=with_synopsis(ZOMBIES), name="Zombie")
    movie.reading.suggestions.create(position=9, tag=singular)
    turn_down_suggestion(member=member, movie=movie, tag=tag("zombies"))
    assert {one.name for one in movie_suggestions(movie=movie, viewer=member)} == {"horror", "Vera Lind"}


def test_only_a_suggestion_that_is_not_the_members_own_can_be_turned_down(client, member, movie):
    assert "not suggested for this movie" in act(client, movie, "turn-down", "robots").text
    accept(client, movie, "horror")
    assert "one of your tags" in act(client, movie, "turn-down").text
    assert not TurnDown.objects.exists()


def test_applying_the_tag_after_all_undoes_it(client, member, movie):
    set_opted_out(member=member, opted_out=True)
    for name in ("horror", "zombies"):
        act(client, movie, "turn-down", name)
    post(client, movie, tags="Horror")
    assert accept(client, movie, "zombies").status_code == 200  # from a tab opened earlier
    assert not TurnDown.objects.exists()


def test_a_tag_that_is_hidden_since_is_not_named(client, member, movie):
    act(client, movie, "turn-down")
    Tag.objects.filter(name="horror").update(hidden=True)
    assert undoable(client, movie) == []
    assert "horror" not in client.get("/me/data.csv").getvalue().decode()


def test_a_merge_counts_each_member_once_and_none_who_applied_the_other_tag(client, member, movie):
    old = tag("zombies")
    for name in ("horror", "zombies"):
        act(client, movie, "turn-down", name)
    one, applier = turned_down_by_another(movie, "zombies"), turned_down_by_another(movie, "zombies")
    apply_tag(member=applier, movie=movie, name="horror")
    merge_tags(source=old, target=tag("horror"), actor=None)
    kept = TurnDown.objects.order_by("member").values_list("member", "tag__name")
    assert list(kept) == [(member.pk, "horror"), (one.pk, "horror")]
    assert not list(strays())
    assert turn_down_suggestion(member=member, movie=movie, tag=old).name == "horror"
    post(client, movie, act=f"restore:{old.pk}")
    assert TurnDown.objects.get().member == one


@pytest.mark.parametrize("remove_contributions", [False, True])
def test_it_is_in_the_members_data_and_leaves_with_the_account(client, member, movie, remove_contributions):
    act(client, movie, "turn-down")
    accept(client, movie, "zombies")
    assert "horror,turned down" in client.get("/me/data.csv").getvalue().decode()
    delete_account(user=member.user, remove_contributions=remove_contributions)
    assert not TurnDown.objects.exists()


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_it_is_restored_from_a_backup(movie, tmp_path):
    member = turned_down_by_another(movie)
    back_up(path=tmp_path / "site.zip")
    TurnDown.objects.all().delete()
    restore(path=tmp_path / "site.zip", overwrite=True)
    assert {one.name for one in movie_suggestions(movie=movie, viewer=member)} == WITHOUT_HORROR


def test_the_api_turns_down_lists_and_undoes(client, member, movie):
    address, horror = f"/api/v1/movies/{movie.pk}/suggestions/", {"id": tag("horror").pk, "name": "horror"}
    turn_down = f"{address}{horror['id']}/turn-down/"
    for _ in range(2):
        answer = client.post(turn_down)
        assert (answer.status_code, answer.json()) == (201, horror)
    listed = client.get(address).json()
    assert ({one["name"] for one in listed["results"]}, listed["turned_down"]) == (WITHOUT_HORROR, [horror])
    assert [client.delete(turn_down).status_code for _ in range(2)] == [204, 204]
    assert horror in client.get(address).json()["results"]
    assert client.post(f"{address}{tag('robots').pk}/turn-down/").status_code == 400
    client.logout()
    assert client.post(turn_down).status_code == client.delete(turn_down).status_code == 401


def test_the_dashboard_gives_the_rate_without_members_who_opted_out(client, movie):
    *_, last = (turned_down_by_another(movie) for _ in range(3))
    Member.objects.filter(pk=last.pk).update(opted_out=True)
    client.force_login(make_member(group="Researchers").user)
    page = client.get("/dashboard/suggestions/").text
    assert "0 of 9. They turned down 22.2%" in page
    assert "1 now offered to nobody" in page
    assert "horror,3,0,0.0,2,0.66" in client.get("/dashboard/suggestions/?csv=tags").text
