import random
from concurrent.futures import ThreadPoolExecutor
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from tagging.errors import RefusedError
from tagging.models import Application, Member, Movie, MovieTag, Tag, Thumb
from tagging.ranking.rankers import RANKERS
from tagging.serving.candidates import read_candidates
from tagging.serving.records import read_community
from tagging.serving.refresh import refresh_if_stale
from tagging.serving.scoring import live_rankers
from tagging.tags.counters import find_differences
from tagging.tags.services import apply_tag, record_search, remove_tag, store_thumb
from tagging.training.services import rescale_starters
from tests.factories import make_member, make_movie

pytestmark = pytest.mark.django_db
NAMES = ["noir", "Noir", "heist", "time travel", "dvd", "slow, but good", "台灣"]


def act_at_random(rng, members, movies):
    member, movie, name = rng.choice(members), rng.choice(movies), rng.choice(NAMES)
    pairs = list(MovieTag.objects.visible().filter(movie=movie).order_by("pk"))
    choice = rng.random()
    if choice < 0.35 or not pairs:
        apply_tag(member=member, movie=movie, name=name)
    elif choice < 0.5:
        remove_tag(member=member, movie=movie, tag=rng.choice(pairs).tag)
    elif choice < 0.9:
        store_thumb(
            member=member, movie=movie, tag=rng.choice(pairs).tag, value=rng.choice([1, 1, -1, -1, 0])
        )
    else:
        record_search(member=rng.choice([member, None]), tag=rng.choice(pairs).tag)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_live_scores_equal_offline_scores_after_any_events(seed):
    rng = random.Random(seed)
    members, movies = [Member.objects.create() for _ in range(4)], [make_movie() for _ in range(4)]
    for _ in range(2):
        for _ in range(70):
            act_at_random(rng, members, movies)
        refresh_if_stale()
        rescale_starters()

    assert list(find_differences()) == []
    live, community = live_rankers(), read_community()
    for viewer in [None, *members]:
        found = read_candidates(MovieTag.objects.visible(), viewer)
        viewers = [viewer and viewer.pk] * len(found.names)
        offline = community.evidence(found.movie_ids.tolist(), found.names, viewers)
        for ranker in RANKERS:
            assert live.score(ranker, found.evidence) == pytest.approx(
                live.score(ranker, offline), abs=1e-9
            ), ranker


def test_removing_a_tag_leaves_other_members_applications():
    movie, member = make_movie(tags={"noir": 2}), make_member()
    tag = apply_tag(member=member, movie=movie, name="NOIR")
    assert remove_tag(member=member, movie=movie, tag=tag)
    assert not remove_tag(member=member, movie=movie, tag=tag)
    assert Application.objects.count() == MovieTag.objects.get().num_apps == 2


def test_a_tag_shows_as_first_typed_until_nobody_uses_it():
    movie, first, second = make_movie(), make_member(), make_member()
    tag = apply_tag(member=first, movie=movie, name="NOir")
    assert apply_tag(member=second, movie=movie, name="noir").name == "NOir"
    for member in (first, second):
        remove_tag(member=member, movie=movie, tag=tag)
    assert apply_tag(member=first, movie=movie, name="Noir").name == "Noir"


def test_a_tag_that_is_not_on_the_movie_cannot_be_thumbed():
    make_movie(tags={"noir": 1})
    with pytest.raises(RefusedError):
        store_thumb(member=make_member(), movie=make_movie(), tag=Tag.objects.get(), value=Thumb.UP)


def test_check_counters_finds_and_repairs_a_difference():
    movie = make_movie(tags={"noir": 2, "heist": 1})
    store_thumb(member=make_member(), movie=movie, tag=Tag.objects.get(key="noir"), value=Thumb.UP)
    call_command("check_counters", stdout=StringIO())
    Tag.objects.update(user_avg_sum=5)
    Movie.objects.update(num_apps=0)
    MovieTag.objects.filter(tag__key="heist").delete()

    with pytest.raises(CommandError, match="--repair"):
        call_command("check_counters", stdout=StringIO())
    call_command("check_counters", "--repair", stdout=StringIO())
    assert Movie.objects.get().num_apps == 3
    assert MovieTag.objects.get(tag__key="heist").num_apps == 1
    assert Tag.objects.get(key="noir").user_avg_sum == pytest.approx(1.27 / 2.23)


@pytest.mark.django_db(transaction=True)
def test_members_creating_and_thumbing_one_tag_at_once_are_all_counted():
    movie, members = make_movie(), [make_member() for _ in range(6)]

    def tag_and_thumb(member):
        try:
            store_thumb(
                member=member, movie=movie, tag=apply_tag(member=member, movie=movie, name="Noir"), value=1
            )
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(tag_and_thumb, members * 2))
    tag = Tag.objects.get()
    assert (tag.num_apps, tag.ups) == (6, 6)
    assert list(find_differences()) == []
