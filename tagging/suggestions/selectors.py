"""Reads suggestions. Moderation and thumbs are applied on reading, so they take effect at once."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from hashlib import md5

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import MD5

from tagging.errors import RefusedError
from tagging.models import (
    Member,
    Movie,
    MovieTag,
    StoredSuggestion,
    Synopsis,
    SynopsisReading,
    Tag,
    TrainedSuggester,
    TurnDown,
)
from tagging.site.selectors import current_site
from tagging.suggest import READABLE_FORMATS, Suggester, check_text, idea_of
from tagging.tags.selectors import VOTED_DOWN
from tagging.text.tags import tag_key

OFFERED = 5
# More are stored than offered, so that others can move up when one is applied or hidden.
STORED = 10
RATERS_TO_VOTE_DOWN = 2
# When this many have turned a suggestion down on a movie, nobody is offered it there.
MEMBERS_TO_TURN_DOWN = 3
UNTRAINED = "This site has not learned to suggest tags yet."

# Every movie page uses these, so they are built only once.
_SUGGESTIBLE = Tag.objects.visible().exclude(VOTED_DOWN, num_raters__gte=RATERS_TO_VOTE_DOWN)
_STORED = StoredSuggestion.objects.order_by("position").values_list("tag", "tag__merged_into")
_APPLIED_OR_REJECTED = MovieTag.objects.filter(
    Q(num_apps__gt=0) | Q(hidden=True) | Q(spoiler=True) | Q(ups__lt=F("thumbs"))
).values_list("tag__name", flat=True)
_TURN_DOWNS = TurnDown.objects.values_list("tag__name", "member")


@dataclass(frozen=True)
class SuggestedTag:
    id: int
    name: str
    offered_before: bool


def movie_suggestions(*, movie: Movie, viewer: Member) -> list[SuggestedTag]:
    """The suggestions that the viewer sees on the movie, best first. A study's arm makes no difference."""
    if not hasattr(movie, "synopsis"):
        return []
    digest = md5(movie.synopsis.text.encode()).hexdigest()
    ids = [
        merged_into or tag for tag, merged_into in _STORED.filter(reading=movie.pk, reading__digest=digest)
    ]
    if not ids:
        return []
    names = dict(suggestible_tags().filter(pk__in=ids).values_list("pk", "name"))
    offered = set(viewer.offers.filter(movie=movie).values_list("tag", flat=True))
    about_films = current_site().about_films
    taken = {idea_of(name, about_films) for name in _ruled_out_names(movie, viewer)}
    suggestions = []
    for pk in ids:
        if pk in names and (idea := idea_of(names[pk], about_films)) not in taken:
            taken.add(idea)
            suggestions.append(SuggestedTag(pk, names[pk], pk in offered))
    return suggestions[:OFFERED]


def _ruled_out_names(movie: Movie, viewer: Member) -> list[str]:
    """The tags that the movie has, and those that moderators, thumbs or turn-downs have ruled out on it."""
    turn_downs = list(_TURN_DOWNS.filter(movie=movie))
    members = Counter(name for name, _ in turn_downs)
    return [
        *_APPLIED_OR_REJECTED.filter(movie=movie),
        *(
            name
            for name, member in turn_downs
            if member == viewer.pk or members[name] >= MEMBERS_TO_TURN_DOWN
        ),
    ]


def turned_down_tags(*, movie: Movie, viewer: Member) -> list[Tag]:
    """The tags that the viewer has turned down on the movie, oldest first, unless moderators hid them."""
    if not (ids := list(viewer.turn_downs.filter(movie=movie).order_by("pk").values_list("tag", flat=True))):
        return []
    ruled_out = movie.pairs.filter(Q(hidden=True) | Q(spoiler=True)).values("tag")
    shown = Tag.objects.visible().filter(pk__in=ids).exclude(pk__in=ruled_out).in_bulk()
    return [shown[pk] for pk in ids if pk in shown]


def suggestible_tags() -> QuerySet[Tag]:
    """The tags that are visible and not voted down across the site."""
    return _SUGGESTIBLE.all()


def tags_named(names: Collection[str]) -> dict[str, Tag]:
    """Map each name to its tag, following merges. Tags that may not be suggested are left out."""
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
    scores: dict[Tag, float] = {}
    for name, score in found:
        if name in tags:
            scores.setdefault(tags[name], score)  # After a merge, two names can lead to the same tag.
    return list(scores.items())[:limit]


def latest_suggester() -> TrainedSuggester | None:
    return TrainedSuggester.objects.filter(format__in=READABLE_FORMATS).defer("payload").order_by("pk").last()


def load_suggester(trained: TrainedSuggester) -> Suggester:
    """Cached in each process. The time is part of the cache key, because a restore can reuse an id."""
    return _load(trained.pk, trained.created_at)


def unread_synopses(trained: TrainedSuggester) -> QuerySet[Synopsis]:
    """The synopses that are new, were edited, or were last read by another version of the suggester."""
    is_read = Q(movie__reading__version=trained.pk, movie__reading__digest=MD5("text"))
    return Synopsis.objects.filter(Q(movie__reading=None) | ~is_read)


def synopses_wait() -> bool:
    """A cheap check for unread synopses. It compares no text, and relies on edits calling `read_again`."""
    if not (trained := latest_suggester()):
        return False
    is_read = Exists(SynopsisReading.objects.filter(pk=OuterRef("pk"), version=trained.pk))
    return Synopsis.objects.filter(~is_read).exists()


@lru_cache(maxsize=1)
def _load(version: int, created_at: object) -> Suggester:
    # Training may have replaced that version since it was looked up.
    newest = TrainedSuggester.objects.filter(pk__gte=version).latest("pk")
    return Suggester.from_bytes(newest.payload)
