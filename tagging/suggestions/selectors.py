"""Which suggestions may be offered now. Moderation and thumbs are applied as they are read, not at night."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import MD5

from tagging.common.db import condition, fetch, join_by_id
from tagging.errors import RefusedError
from tagging.models import Member, Movie, Synopsis, SynopsisReading, Tag, TrainedSuggester
from tagging.suggest import READABLE_FORMATS, Suggester, check_text, idea_of
from tagging.tags.selectors import VOTED_DOWN
from tagging.text.tags import tag_key

OFFERED = 5
# The spare ones move up when others are applied or hidden.
STORED = 10
RATERS_TO_VOTE_DOWN = 2
# When this many have turned a suggestion down on a movie, nobody is offered it there.
MEMBERS_TO_TURN_DOWN = 3
UNTRAINED = "This site has not learned to suggest tags yet."

# The stored suggestions in order, and then, without a position, the tags that rule one out:
# the movie's own, and those turned down.
_STORED_AND_BARRED = f"""
    SELECT stored.position, tag.id, tag.name, offer.id FROM tagging_storedsuggestion AS stored
    JOIN tagging_synopsisreading AS reading ON reading.movie_id = stored.reading_id
    JOIN tagging_synopsis AS synopsis ON synopsis.movie_id = reading.movie_id
    JOIN tagging_tag AS named ON named.id = stored.tag_id
    JOIN tagging_tag AS tag ON tag.id = COALESCE(named.merged_into_id, named.id)
    LEFT JOIN tagging_suggestionoffer AS offer
        ON offer.member_id = %s AND offer.movie_id = reading.movie_id AND offer.tag_id = tag.id
    WHERE stored.reading_id = %s AND reading.digest = MD5(synopsis.text)
        AND {{suggestible}}
    UNION ALL
    SELECT NULL, tag.id, tag.name, NULL FROM tagging_movietag AS pair
    {join_by_id("tagging_tag", "tag", "pair.tag_id")}
    WHERE pair.movie_id = %s AND (pair.num_apps > 0 OR pair.hidden OR pair.spoiler OR pair.ups < pair.thumbs)
        AND EXISTS (SELECT 1 FROM tagging_storedsuggestion WHERE reading_id = %s)
    UNION ALL
    SELECT NULL, tag.id, tag.name, NULL FROM tagging_turndown AS turn_down
    {join_by_id("tagging_tag", "tag", "turn_down.tag_id")}
    WHERE turn_down.movie_id = %s GROUP BY tag.id, tag.name
    HAVING COUNT(*) >= {MEMBERS_TO_TURN_DOWN} OR COUNT(*) FILTER (WHERE turn_down.member_id = %s) > 0
    ORDER BY 1"""


@dataclass(frozen=True)
class SuggestedTag:
    id: int
    name: str
    offered_before: bool


def movie_suggestions(*, movie: Movie, viewer: Member) -> list[SuggestedTag]:
    """Up to five, none a form of a tag that the movie has or that was turned down. The same in every arm."""
    sql = _STORED_AND_BARRED.format(suggestible=condition(suggestible_tags, tagging_tag="tag"))
    rows = fetch(sql, viewer.pk, movie.pk, movie.pk, movie.pk, movie.pk, viewer.pk)
    stored = [SuggestedTag(tag, name, offer is not None) for place, tag, name, offer in rows if place]
    barred = {idea_of(name) for place, _, name, _ in rows if stored and not place}
    chosen: dict[str, SuggestedTag] = {}
    for tag in stored:
        if idea_of(tag.name) not in barred:
            chosen.setdefault(idea_of(tag.name), tag)
    return list(chosen.values())[:OFFERED]


def turned_down_tags(*, movie: Movie, viewer: Member) -> list[Tag]:
    """What the viewer has turned down on the movie, oldest first, without what moderators have ruled out."""
    ruled_out = movie.pairs.filter(Q(hidden=True) | Q(spoiler=True)).values("tag")
    own = viewer.turn_downs.filter(movie=movie).select_related("tag").order_by("pk")
    if not (tags := [turn_down.tag for turn_down in own]):
        return []
    shown = Tag.objects.visible().filter(pk__in=[tag.pk for tag in tags]).exclude(pk__in=ruled_out).in_bulk()
    return [tag for tag in tags if tag.pk in shown]


def suggestible_tags() -> QuerySet[Tag]:
    """Visible, and not voted down across the site."""
    return Tag.objects.visible().exclude(VOTED_DOWN, num_raters__gte=RATERS_TO_VOTE_DOWN)


def tags_named(names: Collection[str]) -> dict[str, Tag]:
    """What each name leads to today, where that may be suggested."""
    named = Tag.objects.filter(key__in=list(map(tag_key, names))).values_list("key", "merged_into", "pk")
    ids = {key: merged_into or pk for key, merged_into, pk in named}
    tags = suggestible_tags().only("name").in_bulk(ids.values())
    return {name: tag for name in names if (tag := tags.get(ids.get(tag_key(name))))}


def suggest_for_text(text: str, *, title: str = "", limit: int = OFFERED) -> list[tuple[Tag, float]]:
    """The site's tags for any text, best first, with their scores."""
    check_text(text)
    if not (trained := latest_suggester()):
        raise RefusedError(f"{UNTRAINED} It learns from tagged synopses each night, or on `taglens train`.")
    found = load_suggester(trained).suggest(text, title=title, limit=limit + STORED - OFFERED)
    tags = tags_named([name for name, _ in found])
    return _first_of_each((tags[name], score) for name, score in found if name in tags)[:limit]


def latest_suggester() -> TrainedSuggester | None:
    return TrainedSuggester.objects.filter(format__in=READABLE_FORMATS).defer("payload").order_by("pk").last()


def load_suggester(trained: TrainedSuggester) -> Suggester:
    """Unpacked once a process. The time tells apart two sites' versions of one number, as after a restore."""
    return _load(trained.pk, trained.created_at)


def unread_synopses(trained: TrainedSuggester) -> QuerySet[Synopsis]:
    """New ones, edited ones, and those last read by another version."""
    is_read = Q(movie__reading__version=trained.pk, movie__reading__digest=MD5("text"))
    return Synopsis.objects.filter(Q(movie__reading=None) | ~is_read)


def synopses_wait() -> bool:
    """It is asked every few minutes, so it reads no text. Whoever edits one calls `read_again`."""
    if not (trained := latest_suggester()):
        return False
    is_read = Exists(SynopsisReading.objects.filter(pk=OuterRef("pk"), version=trained.pk))
    return Synopsis.objects.filter(~is_read).exists()


@lru_cache(maxsize=1)
def _load(version: int, created_at: object) -> Suggester:
    # Training may have replaced that version since it was looked up.
    newest = TrainedSuggester.objects.filter(pk__gte=version).latest("pk")
    return Suggester.from_bytes(newest.payload)


def _first_of_each(scored: Iterable[tuple[Tag, float]]) -> list[tuple[Tag, float]]:
    """Two names lead to one tag after a merge."""
    first: dict[Tag, float] = {}
    for tag, score in scored:
        first.setdefault(tag, score)
    return list(first.items())
