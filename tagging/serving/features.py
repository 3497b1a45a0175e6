"""Computes the site-wide features with the ranking library, and stores them for pages to read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from django.db.models import Count, QuerySet
from numpy.typing import NDArray

from tagging.common.batching import batched
from tagging.common.db import insert_many, update_rows
from tagging.common.jobs import storing
from tagging.common.locks import lock_rows
from tagging.models import ModerationAct, MovieTag, Repeat, Tag
from tagging.ranking.events.combinations import at
from tagging.serving.corrections import FILING_MARKS, NEAR_DUPLICATE_MARKS
from tagging.serving.records import SiteEvents

# Rows in a transaction. Members' writes get their turn between two batches.
BATCH = 2_000
# A smaller change is floating-point error, from adding the same numbers in another order.
_ROUNDING_ERROR = 1e-13

Columns = Mapping[str, NDArray[Any]]


class _ModeratorActedError(Exception):
    pass


def store_features(events: SiteEvents, moderators_actions: Mapping[str, int]) -> None:
    """Store the values that have changed. `moderators_actions` was counted before the events were read.

    Values computed before a moderator's action would undo it, so a new action stops the storing. The next
    refresh starts again.
    """
    writer = _Writer(moderators_actions)
    with suppress(_ModeratorActedError):
        _store_tags(events, writer)
        _store_movie_tags(events, writer)
        _store_near_duplicates(events, writer)


def count_moderators_actions() -> dict[str, int]:
    kinds = (ModerationAct.Kind.MERGE, ModerationAct.Kind.RENAME, *FILING_MARKS, *NEAR_DUPLICATE_MARKS)
    return ModerationAct.objects.filter(kind__in=kinds).aggregate(Count("pk"), Count("undone_at"))


@dataclass(frozen=True)
class _Writer:
    moderators_actions: Mapping[str, int]

    def in_batches(self, write: Callable[[list[Any]], object], rows: Iterable[Any]) -> None:
        for batch in batched(rows, BATCH):
            with storing():
                if count_moderators_actions() != self.moderators_actions:
                    raise _ModeratorActedError
                write(batch)

    def update(self, model: type[Tag | MovieTag], stored: Mapping[str, Sequence[Any]], new: Columns) -> None:
        """Write the rows in which a new value differs from the stored one. NaN is stored as NULL."""
        changed = {name: _differs(stored[name], values) for name, values in new.items()}
        names = [name for name in new if changed[name].any()]
        rows = np.flatnonzero(np.any(list(changed.values()), axis=0))
        columns = [np.array(stored["pk"])[rows].tolist(), *(_as_stored(new[name][rows]) for name in names)]
        self.in_batches(partial(_update, model, names), zip(*columns, strict=True))


def _store_tags(events: SiteEvents, writer: _Writer) -> None:
    counts, findings = events.community.counts, events.community.findings
    names = ("avg_fraction", "reputation", "apps_per_user", "favour", "filing", "filing_rule")
    for stored in _read(Tag.objects.all(), *names):
        tag = events.tag_codes(stored["pk"])
        new = {
            "avg_fraction": at(counts.avg_fraction, tag, np.nan),
            "reputation": at(counts.reputation, tag, np.nan),
            "apps_per_user": at(counts.apps_per_user, tag, np.nan),
            "favour": at(events.community.effects.favour, tag),
            "filing": at(findings.filing, tag) > 0,
            "filing_rule": np.array([findings.filing_rules.get(code, "") for code in tag.tolist()], object),
        }
        writer.update(Tag, stored, new)


def _store_movie_tags(events: SiteEvents, writer: _Writer) -> None:
    counts, findings = events.community.counts, events.community.findings
    names = ("coherence", "echo", "app_weight", "up_weight", "down_weight", "repeats")
    for stored in _read(MovieTag.objects.all(), "movie", "tag", *names):
        movie, tag = events.movie_codes(stored["movie"]), events.tag_codes(stored["tag"])
        place = counts.applied.find(movie, tag)
        found = findings.columns(movie, tag) | events.community.effects.columns(movie, tag)
        new = {
            "coherence": at(counts.coherence, place, np.nan),
            "echo": at(counts.echo, place, np.nan),
            "app_weight": at(counts.app_weight, place, 1),
            "up_weight": found["up_weight"],
            "down_weight": found["down_weight"],
            "repeats": found["repeats"],
        }
        writer.update(MovieTag, stored, new)


def _store_near_duplicates(events: SiteEvents, writer: _Writer) -> None:
    community, id_of = events.community, {key: pk for pk, key in events.tag_keys.items()}
    ids = [id_of.get(key) for key in community.keys]
    found = {
        (min(one, other), max(one, other), rule, movies)
        for (first, second), (rule, movies) in community.findings.near_duplicates.items()
        if (one := ids[first]) and (other := ids[second])
    }
    columns = ("tag_id", "other_id", "rule", "movies")
    stored = {row[1:]: row[0] for row in Repeat.objects.values_list("pk", *columns)}
    gone = [pk for row, pk in stored.items() if row not in found]
    writer.in_batches(lambda batch: Repeat.objects.filter(pk__in=batch).delete(), gone)
    writer.in_batches(partial(insert_many, Repeat._meta.db_table, columns), sorted(found - stored.keys()))


def _read(rows: QuerySet[Any], *names: str) -> Iterator[dict[str, tuple[Any, ...]]]:
    """The table's columns, a batch of rows at a time. No cursor stays open while they are written."""
    names, last = ("pk", *names), 0
    while batch := list(rows.filter(pk__gt=last).order_by("pk").values_list(*names)[:BATCH]):
        yield dict(zip(names, zip(*batch, strict=True), strict=True))
        last = batch[-1][0]


def _differs(stored: Sequence[Any], new: NDArray[Any]) -> NDArray[np.bool_]:
    old = np.array(stored, dtype=new.dtype)
    if new.dtype == np.float64:
        return np.asarray(~np.isclose(old, new, rtol=0, atol=_ROUNDING_ERROR, equal_nan=True))
    return np.asarray(old != new)


def _as_stored(values: NDArray[Any]) -> list[Any]:
    if values.dtype == np.float64:
        values = np.where(np.isnan(values), np.array(None), values)
    return list(values.tolist())


def _update(model: type[Tag | MovieTag], names: Sequence[str], rows: list[Any]) -> None:
    lock_rows(model.objects.filter(pk__range=(rows[0][0], rows[-1][0])))
    update_rows(model, names, rows)
