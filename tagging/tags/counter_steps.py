"""Moving counters by what some of one member's events add to them.

A recount would read every event of each tag. The caller holds the member, and the events' tags and movies.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Greatest

from tagging.models import Application, Movie, MovieTag, Tag, TagSearch, Thumb, ThumbCount
from tagging.site.selectors import site_priors
from tagging.tags.fit import own_fit
from tagging.tags.thumb_counts import Tally, store_counts, tag_steps

IN, OUT = 1, -1
Steps = Mapping[int, Mapping[str, float]]  # by a row's id, and then by counter


def step_counters(member_id: int, events: QuerySet[Any], step: int) -> None:
    """Call while the events are stored: with IN after adding them, with OUT before deleting them."""
    if count := _COUNTS.get(events.model):
        count(member_id, events, step)


def _count_applications(member_id: int, events: QuerySet[Application], step: int) -> None:
    rows = _with_pairs(events, "movie", "tag")
    pairs = [pair for pair, _, _ in rows]
    on_movie, on_tag = Counter(movie for _, movie, _ in rows), Counter(tag for _, _, tag in rows)
    theirs = Application.objects.filter(member=member_id)
    all_on_movie = dict(theirs.filter(movie__in=on_movie).values_list("movie").annotate(events=Count("*")))
    all_on_tag = _by_tag(theirs, on_tag)
    alone = MovieTag.objects.filter(pk__in=pairs, num_apps=int(step == OUT))
    items = Counter(alone.values_list("tag", flat=True))

    tags = {
        tag: {
            "num_apps": step * n,
            "num_users": step * (n == all_on_tag[tag]),
            "num_items": step * items[tag],
        }
        for tag, n in on_tag.items()
    }
    movies = {
        movie: {"num_apps": step * n, "num_taggers": step * (n == all_on_movie[movie])}
        for movie, n in on_movie.items()
    }
    _step_tags(tags)
    for alike, moved in _alike(Movie, movies):
        alike.update(**moved)
    _step_pairs({pair: {"num_apps": step} for pair in pairs})


def _count_thumbs(member_id: int, events: QuerySet[Thumb], step: int) -> None:
    rows = _with_pairs(events, "tag", "value")
    counts = ThumbCount.objects.filter(member=member_id, tag__in={tag for _, tag, _ in rows})
    before = defaultdict(
        Tally, {row[0]: Tally(*row[1:]) for row in counts.values_list("tag", "ups", "thumbs")}
    )
    after = before.copy()
    for _, tag, value in rows:
        change = (Thumb.NONE, value) if step == IN else (value, Thumb.NONE)
        after[tag] = Tally(*(max(0, number) for number in after[tag].changed(*change)))
    store_counts({(member_id, tag): tally for tag, tally in after.items()})
    prior = site_priors().user_tag
    _step_tags({tag: tag_steps(before[tag], after[tag], prior) for tag in after})
    _step_pairs({pair: {"ups": step * (value == Thumb.UP), "thumbs": step} for pair, _, value in rows})


def _count_searches(member_id: int, events: QuerySet[TagSearch], step: int) -> None:
    on_tag = Counter(events.values_list("tag", flat=True))
    all_on_tag = _by_tag(TagSearch.objects.filter(member=member_id), on_tag)
    _step_tags(
        {
            tag: {"num_searches": step * n, "num_search_users": step * (n == all_on_tag[tag])}
            for tag, n in on_tag.items()
        }
    )


_COUNTS: dict[Any, Any] = {Application: _count_applications, Thumb: _count_thumbs, TagSearch: _count_searches}


def _with_pairs(events: QuerySet[Any], *columns: str) -> list[tuple[Any, ...]]:
    """Each event's pair and columns. An import that is under way has not made its pairs yet."""
    pair = MovieTag.objects.filter(movie=OuterRef("movie"), tag=OuterRef("tag")).values("pk")
    paired = events.annotate(pair=Subquery(pair))
    rows = list(paired.values_list("pair", *columns))
    if all(row[0] for row in rows):
        return rows
    missing = paired.filter(pair=None).values_list("movie", "tag")
    MovieTag.objects.bulk_create(MovieTag(movie_id=movie, tag_id=tag) for movie, tag in missing)
    return _with_pairs(events, *columns)


def _by_tag(theirs: QuerySet[Any], tags: Mapping[int, int]) -> dict[int, int]:
    # The `+ 0` keeps the database off the index by tag, in which it would read every member's events.
    on_tags = theirs.annotate(on=F("tag") + 0).filter(on__in=tags)
    return dict(on_tags.values_list("on").annotate(events=Count("*")))


def _step_tags(steps: Steps) -> None:
    for tags, moved in _alike(Tag, steps):
        tags.update(**moved)


def _step_pairs(steps: Steps) -> None:
    """Counters and fit in one write, since PostgreSQL indexes a row anew at each."""
    fit = own_fit()
    for pairs, moved in _alike(MovieTag, steps):
        # Within one update, a column still reads as its old value.
        new_values: dict[Any, Any] = {F(counter): value for counter, value in moved.items()}
        moved["fit"] = fit.replace_expressions(new_values)
        pairs.update(**moved)


def _alike(model: Any, steps: Steps) -> Iterator[tuple[QuerySet[Any], dict[str, Any]]]:
    """The rows that move alike, with their counters' new values."""
    alike = defaultdict(list)
    for pk, step in steps.items():
        alike[tuple(step.items())].append(pk)
    for moves, ids in alike.items():
        # An import stores its events first and counts them last, so some may not have been counted yet.
        moved = {counter: Greatest(F(counter) + by, by * 0) for counter, by in moves if by}
        yield model.objects.filter(pk__in=ids), moved
