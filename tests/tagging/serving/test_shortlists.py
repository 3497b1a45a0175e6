import random

import pytest
from django.db.models import F

from tagging.models import Application, Member, Shortlist, Tag, Thumb
from tagging.moderation.merging import merge_tags
from tagging.moderation.renaming import rename_tag
from tagging.moderation.services import Kind, moderate, undo
from tagging.ranking import RANKERS
from tagging.serving import refresh, shortlists, tag_lists
from tagging.serving.rankers import model_of
from tagging.serving.records import read_community
from tagging.serving.scoring import live_rankers
from tagging.serving.tag_lists import rank_tags
from tagging.tags.counters import rebuild_counters
from tagging.tags.services import apply_tag, record_search, store_thumb
from tagging.training.services import rescale_starters
from tests.factories import make_movie

pytestmark = pytest.mark.django_db
TAGS = shortlists.MANY_TAGS + 1


@pytest.fixture
def members():
    return Member.objects.bulk_create(Member() for _ in range(6))


@pytest.fixture
def movies(members):
    """Two with shortlists, and one without."""
    rng = random.Random(0)
    tags = Tag.objects.bulk_create(Tag(key=f"tag {n}", name=f"tag {n}") for n in range(TAGS))
    made = {make_movie(id=1): tags, make_movie(id=2): tags, make_movie(id=3): tags[:5]}
    pairs = [{"movie": movie, "tag": tag} for movie, own in made.items() for tag in own]
    Application.objects.bulk_create(
        Application(member=member, **pair)
        for pair in pairs
        for member in rng.sample(members, rng.randint(1, 3))
    )
    Thumb.objects.bulk_create(
        Thumb(member=rng.choice(members), value=rng.choice([1, -1]), **pair) for pair in rng.sample(pairs, 60)
    )
    rebuild_counters()
    rescale_starters()
    refresh.refresh_if_stale()
    for movie in made:
        movie.refresh_from_db()
    return list(made)


@pytest.fixture
def scored(monkeypatch):
    """How many candidates each reading of them found."""
    sizes, read = [], tag_lists.visible_candidates

    def counting(**asked):
        found = read(**asked)
        sizes.append(len(found.tag_ids))
        return found

    monkeypatch.setattr(tag_lists, "visible_candidates", counting)
    return sizes


def shown(movie, ranker, viewer=None, limit=3, exact=False):
    (listed,) = rank_tags(movies=[movie], viewer=viewer, limit=limit, rankers={movie.pk: ranker}, exact=exact)
    return [tag.id for tag in listed.tags]


def last_by(ranker, movie):
    return Tag.objects.get(pk=shown(movie, ranker, limit=TAGS)[-1])


def test_every_ranker_shows_every_viewer_what_exact_scoring_would(movies, members):
    assert Shortlist.objects.count() == 2 * len(RANKERS)
    for ranker in RANKERS:
        rankers = {movies[0].pk: ranker, movies[1].pk: "extended", movies[2].pk: ranker}
        for viewer in [None, *members[:2]]:
            asked = {"movies": movies, "viewer": viewer, "limit": 3, "rankers": rankers}
            assert rank_tags(**asked) == rank_tags(**asked, exact=True), ranker


def test_a_search_page_scores_only_the_shortlist_and_a_movie_page_every_tag(movies, scored):
    shown(movies[0], "extended")
    shown(movies[0], "extended", limit=30)
    assert scored == [shortlists.LENGTH, TAGS]


def test_a_members_thumb_counts_at_once_here_and_on_other_movies(movies):
    viewer, tag = Member.objects.create(), last_by("user-avg", movies[0])
    store_thumb(member=viewer, movie=movies[1], tag=tag, value=Thumb.UP)
    assert shown(movies[0], "user-avg", viewer)[0] == shown(movies[1], "extended", viewer)[0] == tag.pk


def test_a_member_who_thumbs_down_a_whole_shortlist_sees_the_next_best(movies):
    viewer, movie = Member.objects.create(), movies[0]
    ranked = shown(movie, "user-rating", limit=TAGS)
    for tag in ranked[: shortlists.LENGTH]:
        store_thumb(member=viewer, movie=movie, tag=Tag(pk=tag), value=Thumb.DOWN)
    store_thumb(member=viewer, movie=movies[1], tag=Tag(pk=ranked[-1]), value=Thumb.UP)
    assert shown(movie, "user-rating", viewer) == ranked[shortlists.LENGTH :][:3]


def test_new_tags_and_other_members_thumbs_count_at_once(movies, members):
    movie, liked = movies[0], last_by("global-app-avg", movies[0])
    new = apply_tag(member=members[0], movie=movie, name="the longest tag of all")
    for _ in range(6):
        store_thumb(member=Member.objects.create(), movie=movie, tag=liked, value=Thumb.UP)
    for _ in range(2):
        assert (shown(movie, "tag-length")[0], shown(movie, "global-app-avg")[0]) == (new.pk, liked.pk)
        refresh.refresh_if_stale()


def test_after_a_refresh_every_rankers_lists_are_those_of_the_library(movies, members):
    rng, tags = random.Random(1), list(Tag.objects.order_by("pk"))
    for _ in range(30):
        store_thumb(
            member=rng.choice(members), movie=movies[1], tag=rng.choice(tags), value=rng.choice([1, 1, -1])
        )
    apply_tag(member=members[0], movie=movies[2], name=tags[-1].name)
    record_search(member=members[0], tag=tags[30])
    refresh.refresh_if_stale()
    community, versions, id_of = read_community(), live_rankers().versions, {t.key: t.pk for t in tags}
    for ranker in RANKERS:
        model = model_of(versions[ranker]) if ranker in versions else None
        for viewer in [None, *members[:3]]:
            ranked = community.rank(movies[0].pk, ranker, viewer and viewer.pk, model)
            assert shown(movies[0], ranker, viewer) == [id_of[each.tag] for each in ranked[:3]], ranker


@pytest.mark.parametrize("ranker", ["concise", "extended", "user-rating"])
def test_a_viewers_thumb_up_lifts_the_last_tag_before_and_after_a_refresh(movies, ranker):
    viewer, tag = Member.objects.create(), last_by(ranker, movies[0])
    store_thumb(member=viewer, movie=movies[0], tag=tag, value=Thumb.UP)
    for _ in range(2):
        assert shown(movies[0], ranker, viewer)[0] == tag.pk
        refresh.refresh_if_stale()


def test_a_tag_that_is_added_during_a_refresh_counts_at_once(movies, members, monkeypatch):
    def read_and_then_tag(read=refresh.read_events, **asked):
        found = read(**asked)
        apply_tag(member=members[0], movie=movies[0], name="the longest tag of all")
        return found

    monkeypatch.setattr(refresh, "read_events", read_and_then_tag)
    refresh.refresh_features()
    assert shown(movies[0], "tag-length")[0] == Tag.objects.latest("pk").pk


def test_hiding_counts_at_once_and_restoring_at_the_next_refresh(movies):
    movie = movies[0]
    best = shown(movie, "random")
    action = moderate(kind=Kind.HIDE_EVERYWHERE, tag=Tag.objects.get(pk=best[0]), movie=None, actor=None)
    assert shown(movie, "random")[:2] == best[1:]
    refresh.refresh_if_stale()
    undo(act=action, actor=None)
    refresh.refresh_if_stale()
    assert shown(movie, "random") == best


def test_the_refresh_lists_a_merged_or_renamed_tag(movies):
    movie = movies[0]
    *_, source, target = (Tag.objects.get(pk=pk) for pk in shown(movie, "num-item-apps", limit=TAGS))
    Application.objects.bulk_create(
        Application(member=Member.objects.create(), movie=movie, tag=source) for _ in range(4)
    )
    merge_tags(source=source, target=target, actor=None)
    refresh.refresh_if_stale()
    assert shown(movie, "num-item-apps")[0] == target.pk
    rename_tag(tag=target, name="a much longer name", actor=None)
    refresh.refresh_if_stale()
    assert shown(movie, "tag-length")[0] == target.pk


def test_a_new_model_is_scored_exactly_until_the_refresh_lists_by_it(movies, scored):
    Shortlist.objects.filter(ranker="extended").update(version=F("version") + 1)
    shown(movies[0], "extended")
    record_search(member=None, tag=(searched := last_by("num-searches", movies[0])))
    refresh.refresh_if_stale()
    shown(movies[0], "extended")
    assert (scored[0], scored[-1]) == (TAGS, shortlists.LENGTH)
    assert shown(movies[0], "num-searches")[0] == searched.pk


def test_no_other_spelling_replaces_a_thumbed_down_tag_that_is_off_the_shortlist(movies):
    viewer, movie = Member.objects.create(), movies[0]
    for member in Member.objects.bulk_create(Member() for _ in range(15)):
        plural = apply_tag(member=member, movie=movie, name="gangsters")
        apply_tag(member=member, movie=movies[1], name="gangsters")
    singular = apply_tag(member=member, movie=movie, name="gangster")
    for member in [viewer, *Member.objects.filter(applications__tag=plural).distinct()]:
        store_thumb(member=member, movie=movie, tag=singular, value=Thumb.DOWN)
    refresh.refresh_if_stale()
    listed = Shortlist.objects.get(movie=movie, ranker="concise").pair_ids.split()
    assert str(singular.pairs.get().pk) not in listed
    assert plural.pk in set(shown(movie, "concise")) - set(shown(movie, "concise", viewer))
