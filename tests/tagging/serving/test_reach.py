"""Of the tags that a viewer has thumbed, only those join a shortlist that could reach its floor."""

import random

import numpy as np
import pytest
from django.db.models import F, FloatField
from django.db.models.functions import Cast

from tagging.models import Application, Member, MovieTag, Shortlist, Tag, Thumb, ThumbCount
from tagging.ranking import RANKERS
from tagging.ranking.features import FEATURES
from tagging.ranking.reach import FULL_LIKING, liking_needed
from tagging.serving.candidates import visible_candidates
from tagging.serving.scoring import live_rankers
from tagging.serving.shortlist_building import admit, build_shortlists
from tagging.serving.shortlists import LENGTH, MANY_TAGS, read_shortlists
from tagging.serving.tag_lists import rank_tags
from tagging.tags.counters import rebuild_counters
from tagging.tags.thumbs import store_thumb
from tests.factories import make_movie

pytestmark = pytest.mark.django_db


@pytest.fixture
def movie():
    """Its tags' coherence rises evenly with their ids, and nothing else sets them apart."""
    movie, taggers = make_movie(), Member.objects.bulk_create(Member() for _ in range(5))
    tags = Tag.objects.bulk_create(Tag(key=f"tag {n}", name=f"tag {n}") for n in range(MANY_TAGS + 1))
    Application.objects.bulk_create(
        Application(member=member, movie=movie, tag=tag) for tag in tags for member in taggers
    )
    rebuild_counters()
    MovieTag.objects.update(coherence=Cast(F("tag") - tags[0].pk, FloatField()) / 400)
    build_shortlists()
    movie.refresh_from_db()
    return movie


def viewer_with(counts):
    """`counts` gives their ups and thumbs on other movies, by tag id."""
    viewer = Member.objects.create()
    ThumbCount.objects.bulk_create(
        ThumbCount(member=viewer, tag_id=tag, ups=ups, thumbs=thumbs) for tag, (ups, thumbs) in counts.items()
    )
    return viewer


def tag_ids(movie):
    """Worst first."""
    return list(movie.pairs.order_by("tag").values_list("tag", flat=True))


def scored(movie, viewer):
    pair_ids = read_shortlists({movie.pk: "concise"}, live_rankers(), viewer).pair_ids
    return set(MovieTag.objects.filter(pk__in=pair_ids).values_list("tag", flat=True))


def shown(movie, viewer, exact=False):
    (listed,) = rank_tags(movies=[movie], viewer=viewer, limit=3, rankers={movie.pk: "concise"}, exact=exact)
    return [tag.id for tag in listed.tags]


def test_any_likings_give_the_lists_of_exact_scoring(movie):
    rng, tags, lifted = random.Random(0), tag_ids(movie), set()
    for _ in range(20):
        thumbs = {tag: rng.choice([1, 1, 2, 5, 500]) for tag in rng.sample(tags, 30)}
        viewer = viewer_with({tag: (rng.randint(0, count), count) for tag, count in thumbs.items()})
        listed = shown(movie, viewer)
        assert listed == shown(movie, viewer, exact=True)
        lifted.update(listed)
    assert lifted - scored(movie, None)


def test_the_more_a_viewer_likes_tags_the_more_join_and_none_that_they_dislike(movie):
    tags = tag_ids(movie)
    disliked, liked, loved = (
        scored(movie, viewer_with(dict.fromkeys(tags, count))) for count in [(0, 1), (1, 1), (9, 9)]
    )
    assert set(tags[-LENGTH:]) == disliked < liked < loved < set(tags)


def test_a_thumb_up_on_this_movie_lifts_a_tag_that_no_liking_could(movie):
    viewer, worst = Member.objects.create(), tag_ids(movie)[0]
    store_thumb(member=viewer, movie=movie, tag=Tag(pk=worst), value=Thumb.UP)
    for model in (Tag, MovieTag):
        model.objects.update(unseen_changes=0)
    assert shown(movie, viewer)[0] == worst


def test_every_thumbed_tag_joins_a_shortlist_whose_reach_is_unknown(movie):
    tags = tag_ids(movie)
    Shortlist.objects.update(within_reach=None)
    admit(movie.pairs.filter(tag=tags[0]))
    assert scored(movie, viewer_with(dict.fromkeys(tags, (1, 1)))) == set(tags)


def test_a_changed_tag_comes_within_reach_and_the_others_stay(movie):
    tags = tag_ids(movie)
    viewer, changed = viewer_with(dict.fromkeys(tags, (1, 1))), movie.pairs.filter(tag=tags[0])
    before = scored(movie, viewer)
    changed.update(coherence=0.11)
    admit(changed)
    assert scored(movie, viewer) ^ before == {tags[0]}


def test_the_liking_needed_is_the_last_step_that_falls_short(movie):
    evidence = visible_candidates(movie_ids=[movie.pk], viewer=None).evidence.only(np.arange(4))
    floors = np.array([0.0, 0.42, 0.99, 1.5])
    needed = liking_needed(lambda liked: liked.user_ups / liked.user_thumbs, evidence, floors)
    assert needed.tolist() == [0, 40, 95, FULL_LIKING]


def test_a_ranker_that_rises_with_liking_reads_no_other_count_of_thumbs_on_other_movies():
    for ranker in (each for each in RANKERS.values() if each.rises_with_liking):
        assert {name for name in ranker.features if FEATURES[name].source == "thumbs"} <= {
            "user-avg",
            "favour",
        }
