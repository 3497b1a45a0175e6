"""A tag that a few members push up or down enters the moderators' queue, and ordinary use does not."""

import re
from datetime import timedelta

import pytest
from django.utils.html import strip_tags

from movielens.accounts.services import delete_account
from movielens.accounts.sweeps import finish_sweeps
from tagging import clock
from tagging.models import Member, ModerationAct, Movie, Push, Suspension
from tagging.moderation.selectors import count_waiting, open_surges
from tagging.moderation.services import moderate, report_tag, undo
from tagging.serving.refresh import refresh_features, refresh_if_stale
from tagging.serving.tag_lists import rank_tags
from tagging.tags import surges
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag, store_thumb
from tests.factories import make_member, make_movie
from tests.tagging.moderation.test_moderation import merge

MANY = 6


@pytest.fixture(autouse=True)
def movies(db, monkeypatch):
    """Twelve movies that were tagged a month ago. The first six have `atmospheric`."""
    monkeypatch.setattr(surges, "MANY_MOVIES", MANY)
    taggers = [Member.objects.create() for _ in range(2)]
    movies = [make_movie() for _ in range(2 * MANY)]
    with clock.at(clock.now() - timedelta(days=30)):
        for place, movie in enumerate(movies):
            apply_tag(member=taggers[0], movie=movie, name="atmospheric" if place < MANY else "heist")
            apply_tag(member=taggers[1], movie=movie, name="noir")
    return movies


@pytest.fixture
def moderator(client):
    client.force_login(make_member("mod", group="Moderators").user)
    return client


def accounts(number):
    return [Member.objects.create() for _ in range(number)]


def thumb(members, movies, name="atmospheric", value=-1):
    for member in members:
        for movie in movies:
            store_thumb(member=member, movie=movie, tag=find_tag(name), value=value)
    return members


def apply(members, movies, name="atmospheric"):
    for member in members:
        for movie in movies:
            apply_tag(member=member, movie=movie, name=name)
    return members


def queue():
    surges.queue_surges()
    return {surge.tag.name: surge.members for surge in open_surges(10)}


def dismiss(name="atmospheric", **seen):
    return moderate(kind=ModerationAct.Kind.DISMISS, tag=find_tag(name), movie=None, actor=None, **seen)


def lists():
    finish_sweeps()
    refresh_if_stale()
    movies = Movie.objects.order_by("pk").in_bulk()
    return [
        [tag.name for tag in shown.tags]
        for ranker in ("concise", "extended", "global-avg")
        for shown in rank_tags(
            movies=list(movies.values()), viewer=None, limit=3, rankers=dict.fromkeys(movies, ranker)
        )
    ]


ATTACKS = {
    "atmospheric was pushed by 5 members, who gave it 5 of its 5 thumbs down.": lambda movies: thumb(
        accounts(5), movies[:1]
    ),
    "atmospheric was pushed by 3 members, who gave it 18 of its 18 thumbs down.": lambda movies: thumb(
        accounts(3), movies[:MANY]
    ),
    "atmospheric was pushed by 1 member, who gave it 6 of its 12 applications.": lambda movies: apply(
        accounts(1), movies[MANY:]
    ),
    "pills was pushed by 3 members, who gave it 6 of its 6 applications and 6 of its 6 thumbs up.": (
        lambda movies: thumb(apply(accounts(3), movies[:2], "pills"), movies[:2], "pills", 1)
    ),
}


@pytest.mark.parametrize("told", ATTACKS)
def test_an_attack_is_queued_and_suspending_its_accounts_restores_the_lists(told, movies, moderator):
    refresh_features()
    before = lists()
    attackers = ATTACKS[told](movies)
    attacked = lists()
    assert attacked != before

    page = moderator.get("/moderation/").text
    assert told in " ".join(strip_tags(page).split())
    records = re.findall(r'href="(/moderation/members/\d+/)"', page)
    assert records == [f"/moderation/members/{member.pk}/" for member in attackers]
    for record in records:
        moderator.post(record, {"reason": "Rigging"})
    assert "No reports wait" in moderator.get("/moderation/").text
    assert lists() == before

    for suspension in Suspension.objects.all():
        moderator.post(f"/moderation/suspensions/{suspension.pk}/undo/")
    assert lists() == attacked
    assert list(queue().values()) == [attackers]


def test_other_activity_does_not_hide_a_push_on_many_movies(movies):
    attacker = thumb(apply(accounts(1), movies[:5], "dark"), movies[:5], "noir", 1)
    assert queue() == {}
    thumb(attacker, movies[:MANY])
    assert queue() == {"atmospheric": attacker}


def test_members_who_do_other_things_too_are_not_pushing(movies):
    with clock.at(clock.now() - timedelta(days=30)):
        regulars = thumb(accounts(5), movies[:2], "noir", 1)
    thumb(regulars, movies[:1])
    thumb(accounts(2), movies[:1])
    assert queue() == {}


def test_a_push_that_is_small_beside_what_the_tag_had_is_not_queued(movies):
    with clock.at(clock.now() - timedelta(days=8)):
        thumb(accounts(3), movies[:5])
    attackers = thumb(accounts(3), movies[:1])
    assert queue() == {}
    attackers += thumb(accounts(1), movies[:1])
    assert queue() == {"atmospheric": attackers}


def test_a_surge_waits_however_long_the_moderators_are_away(movies):
    attackers = thumb(accounts(3), movies[:1])
    queue()
    with clock.at(clock.now() + timedelta(days=60)):
        assert queue() == {"atmospheric": attackers}


def test_a_dismissed_surge_returns_only_by_new_acts_or_an_undo(movies, moderator):
    first = thumb(accounts(3), movies[:1])
    queue()
    address, form = f"/moderation/tags/{find_tag('atmospheric').pk}/act/", {"kind": "dismiss"}
    assert "Dismissed: atmospheric" in moderator.post(address, form, follow=True).text
    assert "done already" in moderator.post(address, form, follow=True).text
    thumb(first[:1], movies[1:2])
    assert queue() == {}
    thumb(first, movies[1:2])
    assert queue() == {"atmospheric": first}
    dismiss()
    for act in ModerationAct.objects.all():
        undo(act=act, actor=None)
    assert queue() == {"atmospheric": first}


def test_a_dismissal_leaves_the_members_who_joined_in_after_the_page_was_opened(movies):
    thumb(accounts(3), movies[:1])
    queue()
    [seen] = open_surges(10)
    late = thumb(accounts(1), movies[:1])
    queue()
    dismiss(last_report=seen.last_report)
    assert queue() == {"atmospheric": late}


def test_a_surge_and_its_dismissal_follow_a_merge(movies):
    keen = apply(accounts(1), movies[MANY:], "moody")
    queue()
    merging = merge("moody", "atmospheric")
    assert queue() == {"atmospheric": keen}
    dismiss()
    assert queue() == {}
    undo(act=merging, actor=None)
    assert queue() == {}


def test_hiding_the_tag_answers_its_surge_until_that_is_undone(movies):
    spammer = apply(accounts(1), movies, "pills")
    hiding = moderate(kind=ModerationAct.Kind.HIDE_EVERYWHERE, tag=find_tag("pills"), movie=None, actor=None)
    assert queue() == {}
    undo(act=hiding, actor=None)
    assert queue() == {"pills": spammer}


def test_an_erased_account_leaves_no_push(movies):
    [member] = thumb([make_member()], movies[:MANY])
    assert queue()
    delete_account(user=member.user, remove_contributions=True)
    assert queue() == {} and not Push.objects.exists()


def test_only_a_moderators_header_counts_what_waits(movies, moderator):
    assert ">Moderation</a>" in moderator.get("/").text
    thumb(accounts(3), movies[:1])
    queue()
    report_tag(member=make_member(), movie=movies[0], tag=find_tag("noir"), reason="spam")
    assert count_waiting() == 2
    assert "Moderation (2 waiting)" in strip_tags(moderator.get("/").text)
