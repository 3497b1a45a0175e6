import random
from datetime import UTC, datetime, timedelta

import pytest

from tagging import clock
from tagging.errors import RefusedError
from tagging.models import Application, Member, ModerationAct, Tag, Thumb
from tagging.moderation.merging import merge_tags
from tagging.moderation.renaming import rename_tag
from tagging.moderation.selectors import likely_duplicates, open_reports
from tagging.moderation.services import moderate, report_tag, undo
from tagging.ranking.rankers import RANKERS
from tagging.search.selectors import search_movies
from tagging.search.tag_names import complete_tag
from tagging.serving.tag_lists import own_tags, rank_tags
from tagging.tags.counters import find_differences
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag, store_thumb
from tests.factories import make_member, make_movie
from tests.tagging.tags.test_events import act_at_random

pytestmark = pytest.mark.django_db
Kind = ModerationAct.Kind


def shown(movie, ranker="num-item-apps"):
    return rank_tags(movies=[movie], viewer=None, limit=30, rankers={movie.pk: ranker})[0].tags


def names(movie, ranker="num-item-apps"):
    return {tag.name for tag in shown(movie, ranker)}


def merge(source, target):
    return merge_tags(source=Tag.objects.get(key=source), target=Tag.objects.get(key=target), actor=None)


def test_a_tag_hidden_on_one_movie_is_gone_from_it_under_every_ranker_until_undone():
    here, elsewhere = make_movie(tags={"spam": 5, "noir": 1}), make_movie(tags={"spam": 1})
    tag = find_tag("spam")
    act = moderate(kind=Kind.HIDE_ON_MOVIE, tag=tag, movie=here, actor=None)
    assert all(names(here, ranker) == {"noir"} for ranker in RANKERS)
    assert list(search_movies(tags=[tag])) == [elsewhere]
    assert (complete_tag("sp", here.pk), complete_tag("sp", elsewhere.pk)) == ([], [tag])
    undo(act=act, actor=None)
    assert names(here) == {"spam", "noir"}
    with pytest.raises(RefusedError, match="already"):
        undo(act=act, actor=None)


def test_a_tag_hidden_everywhere_shows_only_to_those_who_apply_it():
    movie, member = make_movie(tags={"spam": 1}), make_member()
    moderate(kind=Kind.HIDE_EVERYWHERE, tag=find_tag("spam"), movie=movie, actor=None)
    later = make_movie()
    apply_tag(member=member, movie=later, name="SPAM")
    assert names(movie) == names(later) == set()
    assert complete_tag("sp") == list(search_movies(tags=[find_tag("spam")])) == []
    assert [(tag.name, tag.hidden) for tag in own_tags(member, [later.pk])[later.pk]] == [("spam", True)]


def test_marking_a_spoiler_settles_only_spoiler_reports_and_undoing_reopens_them():
    movie = make_movie(tags={"he dies": 1})
    tag, member = find_tag("he dies"), make_member()
    for reporter, reason in [(member, "spoiler"), (member, "spoiler"), (make_member(), "spam")]:
        report_tag(member=reporter, movie=movie, tag=tag, reason=reason)
    act = moderate(kind=Kind.SPOILER, tag=tag, movie=movie, actor=None)
    assert shown(movie)[0].spoiler
    assert complete_tag("he", movie.pk) == []
    assert [(row["spoiler"], row["spam"]) for row in open_reports()] == [(0, 1)]
    undo(act=act, actor=None)
    assert [(row["spoiler"], row["spam"]) for row in open_reports()] == [(1, 1)]
    assert not shown(movie)[0].spoiler


def test_a_renamed_tag_answers_to_both_names_until_undone():
    movie = make_movie(tags={"scifi": 1, "noir": 1})
    tag = find_tag("scifi")
    first = rename_tag(tag=tag, name="Sci-Fi", actor=None)
    second = rename_tag(tag=tag, name="SciFi", actor=None)
    assert apply_tag(member=make_member(), movie=movie, name="sci-fi") == tag
    with pytest.raises(RefusedError, match="Merge"):
        rename_tag(tag=tag, name="NOIR", actor=None)
    with pytest.raises(RefusedError, match="later"):
        undo(act=first, actor=None)
    undo(act=second, actor=None)
    assert (names(movie), find_tag("scifi")) == ({"Sci-Fi", "noir"}, tag)
    undo(act=first, actor=None)
    assert (names(movie), find_tag("sci-fi")) == ({"scifi", "noir"}, None)


@pytest.mark.parametrize("latest", ["scifi", "sci-fi"])
def test_after_a_merge_a_member_counts_once_and_their_latest_thumb_wins(latest):
    movie, member = make_movie(tags={"sci-fi": 2}), make_member()
    for name in ("scifi", "sci-fi"):
        with clock.at(datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=name == latest)):
            tag = apply_tag(member=member, movie=movie, name=name)
            store_thumb(member=member, movie=movie, tag=tag, value=Thumb.DOWN if name == latest else Thumb.UP)
    ((source, target),) = likely_duplicates(10)
    assert (source.name, target.name) == ("scifi", "sci-fi")

    merge("scifi", "sci-fi")
    tag = find_tag("scifi")
    assert (tag.name, tag.num_apps, tag.ups, tag.thumbs) == ("sci-fi", 3, 0, 1)
    assert Application.objects.get(member=member).created_at.day == 1


def test_merges_form_no_chain_and_no_cycle():
    make_movie(tags=dict.fromkeys("abc", 1))
    merge("a", "b")
    merge("b", "c")
    assert {tag.merged_into.key for tag in Tag.objects.exclude(key="c")} == {"c"}
    for target in "abc":
        with pytest.raises(RefusedError):
            merge("c", target)


def test_a_merge_keeps_what_was_hidden_hidden():
    movie = make_movie(tags={"a": 1, "c": 1})
    make_movie(tags={"b": 1})
    hiding = moderate(kind=Kind.HIDE_ON_MOVIE, tag=find_tag("a"), movie=movie, actor=None)
    merge("a", "b")
    assert names(movie) == {"c"}
    undo(act=hiding, actor=None)
    assert names(movie) == {"b", "c"}
    moderate(kind=Kind.HIDE_EVERYWHERE, tag=find_tag("b"), movie=None, actor=None)
    with pytest.raises(RefusedError, match="hidden"):
        merge("b", "c")


@pytest.mark.slow
def test_counters_stay_right_through_merges_among_any_events():
    rng = random.Random(0)
    members, movies = [Member.objects.create() for _ in range(3)], [make_movie() for _ in range(3)]
    for _ in range(3):
        for _ in range(50):
            act_at_random(rng, members, movies)
        merge(*rng.sample(sorted(Tag.objects.filter(merged_into=None).values_list("key", flat=True)), 2))
        assert list(find_differences()) == []
