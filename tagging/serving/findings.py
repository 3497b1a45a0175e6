"""Storing what the rules find in the site's tags, so that a page only reads a column."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from django.db.models import Q

from tagging.common.batches import store_batches, store_columns
from tagging.common.db import snapshot
from tagging.models import Movie, MovieTag, Repeat, Tag
from tagging.ranking.choosing.findings import Repeats, names_genre
from tagging.ranking.choosing.repeats import TwoTags
from tagging.ranking.choosing.wording import words_of
from tagging.ranking.community import Community
from tagging.ranking.events.combinations import Combinations, coded
from tagging.search.selectors import genres_of
from tagging.serving.corrections import read_corrections

_OF_A_TAG = ("favour", "disliked", "filing", "filing_rule")
_OF_A_PAIR = ("names_genre", "repeats")
_OF_A_REPEAT = ("tag_id", "other_id", "rule", "movies")

Row = tuple[Any, ...]


def store_findings(community: Community, *, is_current: Callable[[], bool]) -> bool:
    """Store what has changed. False if `is_current` said on the way that the community is outdated."""
    gone, new = _changed_repeats(community)
    pairs = list(_changed_pairs(community))
    return store_columns(Tag, _OF_A_TAG, list(_changed_tags(community)), is_current) and _store(
        pairs, gone, new, is_current
    )


def store_findings_on(
    movie_ids: Collection[int], renamed: Collection[int], *, is_current: Callable[[], bool]
) -> bool:
    """The repeats and names of genres on these movies alone, and on every movie that has a renamed tag."""
    if not movie_ids and not renamed:
        return True
    with_renamed = MovieTag.objects.filter(tag__in=renamed).values_list("movie", flat=True)
    with snapshot():
        pairs, repeats = _find_on(sorted({*movie_ids, *with_renamed}))
        outdated = Repeat.objects.filter(Q(tag__in=renamed) | Q(other__in=renamed))
        gone = list(outdated.values_list("pk", flat=True))
    # Two tags that have a row met before, on other movies too. The full pass counts those again.
    return _store(pairs, gone, repeats, is_current)


def _store(pairs: list[Row], gone: list[int], new: set[Row], is_current: Callable[[], bool]) -> bool:
    repeats = (Repeat(**dict(zip(_OF_A_REPEAT, row, strict=True))) for row in sorted(new))
    return (
        store_columns(MovieTag, _OF_A_PAIR, pairs, is_current)
        and store_batches(lambda ids: Repeat.objects.filter(pk__in=ids).delete(), gone, is_current)
        and store_batches(
            lambda rows: Repeat.objects.bulk_create(rows, ignore_conflicts=True), repeats, is_current
        )
    )


def _find_on(movie_ids: list[int]) -> tuple[list[Row], set[Row]]:
    """The pairs whose findings have changed, and the repeats that meet on these movies."""
    on_them = MovieTag.objects.filter(movie__in=movie_ids)
    stored = list(on_them.values_list("pk", "movie", "tag", "num_apps", *_OF_A_PAIR))
    ids, movie, tag = np.array([row[:3] for row in stored if row[3]], dtype=np.int64).reshape(-1, 3).T
    # An acronym also goes by its full name, which may be on other movies only.
    acronyms = list(Repeat.objects.filter(rule="acronym").values_list("tag", "other"))
    key_of = dict(on_them.values_list("tag", "tag__key").distinct())
    acronyms = [both for both in acronyms if not key_of.keys().isdisjoint(both)]
    key_of.update(
        Tag.objects.filter(pk__in={pk for both in acronyms for pk in both}).values_list("pk", "key")
    )
    tag_ids = sorted(key_of)
    keys = [key_of[pk] for pk in tag_ids]
    words, (tagged, movie) = [words_of(key) for key in keys], coded(movie)
    applied = Combinations(movie, np.searchsorted(tag_ids, tag))

    met = np.searchsorted(tag_ids, acronyms).tolist()
    repeats = Repeats(keys, words, applied, read_corrections(), met)
    genres = genres_of(Movie.objects.filter(pk__in=tagged))
    is_genre = names_genre(words, applied, [genres[pk] for pk in tagged])
    found = zip(is_genre[applied.of_event].tolist(), repeats.column[applied.of_event], strict=True)
    fresh = dict(zip(ids.tolist(), found, strict=True))
    pairs = [(row[0], *values) for row in stored if (values := fresh.get(row[0], (False, ""))) != row[4:]]
    return sorted(pairs), _repeat_rows(repeats.rules, tag_ids)


def _changed_tags(community: Community) -> Iterator[Row]:
    found = community.findings
    fresh = zip(
        community.counts.per_tag["favour"].tolist(),
        (found.disliked > 0).tolist(),
        (found.filing > 0).tolist(),
        (found.filing_rules.get(tag, "") for tag in range(len(community.keys))),
        strict=True,
    )
    by_key = dict(zip(community.keys, fresh, strict=True))
    for pk, key, *stored in Tag.objects.order_by("pk").values_list("pk", "key", *_OF_A_TAG).iterator(20_000):
        if (values := by_key.get(key, (0.0, False, False, ""))) != tuple(stored):
            yield pk, *values


def _changed_pairs(community: Community) -> Iterator[Row]:
    found, applied = community.findings, community.counts.applied
    fresh = {
        (community.items[applied.left[row]], community.keys[applied.right[row]]): (
            bool(found.names_genre[row]),
            found.repeats[row],
        )
        for row in np.flatnonzero((found.names_genre > 0) | (found.repeats != ""))
    }
    for row in (
        MovieTag.objects.order_by("pk").values_list("pk", "movie", "tag__key", *_OF_A_PAIR).iterator(20_000)
    ):
        if (values := fresh.get(row[1:3], (False, ""))) != row[3:]:
            yield row[0], *values


def _changed_repeats(community: Community) -> tuple[list[int], set[Row]]:
    """The ids of the rows to delete, and the rows to add."""
    id_of = dict(Tag.objects.filter(merged_into=None).values_list("key", "pk"))
    ids = [id_of.get(key, 0) for key in community.keys]  # 0 if it has been renamed or merged since
    fresh = _repeat_rows(community.findings.repeat_rules, ids)
    stored: dict[Row, int] = {row[1:]: row[0] for row in Repeat.objects.values_list("pk", *_OF_A_REPEAT)}
    return [pk for row, pk in stored.items() if row not in fresh], fresh - stored.keys()


def _repeat_rows(rules: Mapping[TwoTags, tuple[str, int]], ids: Sequence[int]) -> set[Row]:
    return {
        (min(ids[one], ids[other]), max(ids[one], ids[other]), rule, movies)
        for (one, other), (rule, movies) in rules.items()
        if ids[one] and ids[other]
    }
