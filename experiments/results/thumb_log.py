"""Which thumbs count: exclusions filter the events, then each (member, movie, tag) keeps its last state."""

from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import BooleanField, Case, FloatField, Func, Q, Value, When
from numpy.typing import NDArray

from experiments import stats
from experiments.models import Experiment, Exposure
from experiments.panel.selectors import attentive_finishers
from tagging.models import Sweep
from tagging.tags.selectors import merged_tags

Column = NDArray[Any]

LARGE_LOG = 50_000  # thumbs, or exposures
_RECORD = np.dtype(
    [
        *((name, "i8") for name in ("id", "member", "movie", "logged_tag")),
        *(("arm", "i1"), ("value", "i1"), ("density", "i4"), ("page", "S10"), ("position", "i2")),
        *(("excluded", "?"), ("time", "f8")),
    ]
)


@dataclass(frozen=True)
class ThumbLog:
    """A study's credited thumbs as columns, oldest first. `arm` is a position, `time` is in Unix seconds.

    `logged_tag` is the tag that was thumbed, and `tag` is the one that it has since been merged into.
    A panel follows no merge: it is analysed on the tags that people saw.
    """

    id: Column
    member: Column
    movie: Column
    tag: Column
    logged_tag: Column
    arm: Column
    value: Column
    density: Column
    page: Column
    position: Column
    excluded: Column
    time: Column

    def take(self, rows: Column) -> "ThumbLog":
        return ThumbLog(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    def after_exclusions(self) -> "ThumbLog":
        return self.take(~self.excluded) if self.excluded.any() else self

    @property
    def counts_shown(self) -> Column:
        return np.asarray(self.page == Exposure.Page.COUNTS.encode())

    def without_counts(self) -> "ThumbLog":
        return self.take(~self.counts_shown) if self.counts_shown.any() else self

    def last_states(self, before: datetime | None = None) -> "ThumbLog":
        """The ups and downs that were in force at that time, or that are in force now."""
        if before is None:
            in_force = np.isinf(self._replaced_at)
        else:
            in_force = (self.time < before.timestamp()) & (before.timestamp() <= self._replaced_at)
        rows = np.flatnonzero(in_force & (self.value != 0))
        # If a member thumbed two tags that were later merged, the later thumb wins, as on the site.
        merged = rows[self._merged[rows]]
        earlier, _ = _successions(self.member[merged], self.movie[merged], self.arm[merged], self.tag[merged])
        return self.take(np.setdiff1d(rows, merged[earlier], assume_unique=True))

    def busiest_raters(self, limit: int) -> list[tuple[int, int, int]]:
        """The id, thumbs and ups of the members who gave the most thumbs."""
        members, index, thumbs = np.unique(self.member, return_inverse=True, return_counts=True)
        ups = np.bincount(index[self.value > 0], minlength=len(members))
        busiest = np.argsort(-thumbs, kind="stable")[:limit]
        return [(int(members[row]), int(thumbs[row]), int(ups[row])) for row in busiest]

    def thumbs(self) -> stats.Thumbs:
        return stats.Thumbs(member=self.member, arm=self.arm, up=self.value > 0)

    @cached_property
    def _replaced_at(self) -> Column:
        # In a panel, one answer has a row for each arm that chose its tag.
        earlier, later = _successions(self.member, self.movie, self.arm, self.logged_tag)
        replaced = np.full(len(self.id), np.inf)
        replaced[earlier] = self.time[later]
        return replaced

    @cached_property
    def _merged(self) -> Column:
        return np.isin(self.tag, self.tag[self.tag != self.logged_tag])


def _successions(*key: Column) -> tuple[Column, Column]:
    """The indexes of rows that have a later row with the same key, and of the next such row for each."""
    order = np.lexsort(key)  # stable, so each key stays in time order
    same = np.all([np.diff(column[order]) == 0 for column in key], axis=0)
    return order[:-1][same], order[1:][same]


def read_thumb_log(experiment: Experiment) -> ThumbLog:
    # A member who is being erased is left out at once, although a job may still be deleting their rows.
    leaving = Sweep.objects.filter(erases=Sweep.Erases.EVERYTHING).values("member")
    rows = (
        experiment.credited_thumbs.exclude(member__in=leaving)
        .order_by("pk")
        .values_list(
            *("pk", "member", "movie", "tag", "arm__position", "value", "density", "page", "position"),
            is_excluded(experiment, "set_at"),
            _UnixTime("set_at"),
        )
    )
    log = np.fromiter(rows.iterator(), _RECORD)
    order = np.argsort(log["time"], kind="stable")
    columns = {name: log[name][order] for name in _RECORD.names or ()}
    merged = {} if experiment.is_panel else merged_tags()
    tags, index = np.unique(columns["logged_tag"], return_inverse=True)
    return ThumbLog(
        tag=np.array([merged.get(tag, tag) for tag in tags.tolist()], dtype=int)[index], **columns
    )


def is_large(experiment: Experiment) -> bool:
    """Whether the study's logs are too long to count or freeze during a request."""
    return any(log.all()[LARGE_LOG:].exists() for log in (experiment.credited_thumbs, experiment.exposures))


class _UnixTime(Func):
    """A time as Unix seconds. Building a datetime for each row would dominate the reading time."""

    template = "CAST(EXTRACT(EPOCH FROM %(expressions)s) AS double precision)"
    output_field = FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        # The fraction is added separately, because SQLite would round it to milliseconds.
        seconds = "strftime('%%%%s', substr(%(expressions)s, 1, 19)) + substr(%(expressions)s, 20)"
        return self.as_sql(compiler, connection, template=seconds, **extra)


def is_excluded(experiment: Experiment, time_field: str, member_field: str = "member") -> Case:
    """An expression that is true for an exposure, thumb or task that the headline result leaves out."""
    rules = [
        Q((member_field, exclusion.member_id))
        if exclusion.member_id
        else Q(**{f"{time_field}__gte": exclusion.starts_at, f"{time_field}__lt": exclusion.ends_at})
        for exclusion in experiment.exclusions.filter(lifted_at=None)
    ]
    if experiment.is_panel:
        attentive = attentive_finishers(experiment.panel).values("member")
        rules.append(~Q((f"{member_field}__in", attentive)))
    cases = (When(rule, then=Value(True)) for rule in rules)
    return Case(*cases, default=Value(False), output_field=BooleanField())
