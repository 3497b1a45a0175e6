"""The refresh of a large site between two full passes: only what lies near its marked tags and pairs."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from django.db.models import Q

from tagging.common.batches import store_columns
from tagging.models import LastRefresh, Movie, MovieTag, Tag, TagKey, TitleKey
from tagging.search.indexing import move_tiers
from tagging.serving import nearby
from tagging.serving.findings import store_findings_on
from tagging.serving.shortlist_building import admit, rebuild_shortlists
from tagging.serving.shortlists import MANY_TAGS
from tagging.tags.fit_storing import refresh_fits
from tagging.tags.marks import Marks, clear_marks

# What rests on many events is worked out again each time that their number passes a step of this size.
# So an event costs the same on average, however popular its tag or movie is.
THUMBS_STEP, MOVIE_STEP, STEP = 0.01, 0.05, 0.1
# On so few movies, one more changes a tag's coherence on all the others.
FEW_MOVIES = 10


class Pair(NamedTuple):
    id: int
    movie: int
    tag: int
    num_apps: int
    coherence: float | None
    retagged: bool

    @property
    def came_or_went(self) -> bool:
        return (self.num_apps > 0) == (self.coherence is None)


class Changes:
    """What the marks and the new searches, counted by tag, make due."""

    def __init__(self, marks: Marks, searches: Mapping[int, int]) -> None:
        self.marks = marks
        self.pairs = [
            Pair(*row) for row in MovieTag.objects.filter(pk__in=marks.pairs).values_list(*Pair._fields)
        ]
        # Whoever recounts in bulk need not say which pairs lost or gained their applications.
        self.retagged = [pair for pair in self.pairs if pair.retagged or pair.came_or_went]
        self.retagged_movies = {pair.movie for pair in self.retagged}

        changes: Counter[int] = Counter(dict.fromkeys(marks.tags, 0))
        for pair in self.pairs:
            changes[pair.tag] += marks.pairs[pair.id]
        tags = list(Tag.objects.filter(pk__in={*changes, *searches}))
        self.tags = set(changes)
        self.renamed = {tag.pk for tag in tags if tag.renamed}
        # A merge leaves one mark on a pair, however many applications it brings.
        self.merged_into = {tag.merged_into_id for tag in tags if tag.merged_into_id}
        self.rare = {tag.pk for tag in tags if tag.num_items <= FEW_MOVIES}
        self.thumbed = {tag.pk for tag in tags if _passes_a_step(tag.thumbs, changes[tag.pk], THUMBS_STEP)}
        self.thumbed |= marks.tags.keys()
        self.applied = {tag.pk for tag in tags if _passes_a_step(tag.num_apps, changes[tag.pk], STEP)}
        self.applied |= self.renamed | self.merged_into | {tag.pk for tag in tags if not tag.num_apps}
        # These may now belong on the shortlist of any movie that has them.
        self.risen = {*marks.tags, *self.applied} | {
            tag.pk
            for tag in tags
            if _passes_a_step(tag.num_searches, searches.get(tag.pk, 0), STEP)
            or (tag.thumbs and _passes_a_step(tag.thumbs, changes[tag.pk], STEP))
        }


def follow(changes: Changes, last: LastRefresh, *, is_current: Callable[[], bool]) -> bool:
    """Store what is due, and clear the marks. False, with the marks left, once `is_current` is false."""
    # Their coherence is about to be stored, and the next run must know them if this one is killed.
    store_columns(MovieTag, ["retagged"], [(pair.id, True) for pair in changes.retagged if not pair.retagged])
    store_columns(Tag, ["favour", "disliked"], nearby.thumbs_verdicts(changes.thumbed, last))
    features = nearby.tag_features(changes.applied, last)
    if not (
        store_columns(Tag, ["avg_fraction", "reputation", "filing_rule", "filing"], features, is_current)
        and store_findings_on(changes.retagged_movies, changes.renamed, is_current=is_current)
    ):
        return False
    marked = changes.marks.pairs
    due = [pair.id for pair in changes.pairs if _passes_a_step(pair.num_apps, marked[pair.id], STEP)]
    due += [pair.id for pair in changes.retagged if pair.tag in changes.merged_into]
    store_columns(MovieTag, ["echo"], nearby.echoes(due, last))
    store_columns(MovieTag, ["coherence"], sorted(_coherences(changes).items()))

    rare = {pair.tag for pair in changes.retagged} & changes.rare
    refresh_fits(
        MovieTag.objects.filter(Q(pk__in=marked) | Q(movie__in=changes.retagged_movies) | Q(tag__in=rare))
    )
    names = [*changes.tags, *Tag.objects.filter(merged_into__in=changes.tags).values_list("pk", flat=True)]
    movies = {pair.movie for pair in changes.pairs}
    move_tiers(TitleKey.objects.filter(owner__in=movies), TagKey.objects.filter(owner__in=names))
    rebuild_shortlists(changes.retagged_movies)
    admit(MovieTag.objects.filter(Q(pk__in=marked) | Q(tag__in=changes.risen | rare)))
    clear_marks(changes.marks)
    return True


def _coherences(changes: Changes) -> dict[int, float | None]:
    """Of each retagged pair, and of the others whose coherence it moves by more than a hair."""
    found: dict[int, float | None] = {pair.id: None for pair in changes.retagged}
    of_movie: Counter[int] = Counter()
    for pair in changes.retagged:
        of_movie[pair.movie] += changes.marks.pairs[pair.id]
    whole = {
        movie
        for movie, apps in Movie.objects.filter(pk__in=of_movie).values_list("pk", "num_apps")
        if apps <= MANY_TAGS or _passes_a_step(apps, of_movie[movie], MOVIE_STEP)
    }
    movies_of = defaultdict(set)
    for pair in changes.retagged:
        if pair.tag in changes.rare:
            movies_of[pair.tag] = set(Tag(pk=pair.tag).pairs.values_list("movie", flat=True))
        elif pair.movie not in whole:
            movies_of[pair.tag].add(pair.movie)
    for tag, movies in movies_of.items():
        found.update(nearby.coherences_of_tag(tag, movies))
    for movie in whole:
        found.update(nearby.coherences_of_movie(movie))
    return found


def _passes_a_step(count: int, changes: int, step: float) -> bool:
    """Always, if the changes are that share of the count. Otherwise at fixed counts that far apart."""
    if changes >= count * step:
        return changes > 0
    return math.log(count) // step != math.log(count - changes) // step
