"""Which thumbs count: exclusions filter the events, then each (member, movie, tag) keeps its last state."""

from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import BooleanField, Case, Q, Value, When
from numpy.typing import NDArray

from experiments import stats
from experiments.models import Experiment
from tagging.models import Tag

Column = NDArray[Any]


@dataclass(frozen=True)
class Events:
    """Rows of the outcome log as columns, oldest first. `arm` is a position, `time` is in Unix seconds."""

    id: Column
    member: Column
    movie: Column
    tag: Column
    arm: Column
    value: Column
    density: Column
    page: Column
    position: Column
    excluded: Column
    time: Column

    def take(self, rows: Column) -> "Events":
        return Events(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    def after_exclusions(self) -> "Events":
        return self.take(self.excluded == 0)

    def last_states(self, before: datetime | None = None) -> "Events":
        """The ups and downs that stood at that instant, or that stand now."""
        if before is None:
            return self.take((self.value != 0) & np.isinf(self._replaced_at))
        instant = before.timestamp()
        return self.take((self.value != 0) & (self.time < instant) & (instant <= self._replaced_at))

    def thumbs(self) -> stats.Thumbs:
        return stats.Thumbs(member=self.member, arm=self.arm, up=self.value > 0)

    @cached_property
    def _replaced_at(self) -> Column:
        order = np.lexsort((self.tag, self.movie, self.member))  # stable, so each key stays in time order
        same_key = np.all([np.diff(key[order]) == 0 for key in (self.member, self.movie, self.tag)], axis=0)
        replaced = np.full(len(order), np.inf)
        replaced[order[:-1][same_key]] = self.time[order[1:][same_key]]
        return replaced


def read_events(experiment: Experiment) -> Events:
    log = experiment.outcomes.annotate(excluded=is_excluded(experiment, "set_at")).order_by("set_at", "pk")
    whole = ("member", "movie", "value", "density", "position", "excluded")
    rows = list(log.values_list("pk", "tag", "arm__position", "page", "set_at", *whole))
    ids, tags, arms, pages, times, *rest = zip(*rows, strict=True) if rows else [()] * (5 + len(whole))
    merged = merged_tags()
    return Events(
        id=np.array(ids, dtype=int),
        tag=np.array([merged.get(tag, tag) for tag in tags], dtype=int),
        arm=np.array(arms, dtype=int),
        page=np.array(pages, dtype=str),
        time=np.array([instant.timestamp() for instant in times]),
        **{name: np.array(column, dtype=int) for name, column in zip(whole, rest, strict=True)},
    )


def is_excluded(experiment: Experiment, time_field: str) -> Case:
    """For annotating a row of either log."""
    rules = [
        Q(member=exclusion.member_id)
        if exclusion.member_id
        else Q(**{f"{time_field}__gte": exclusion.starts_at, f"{time_field}__lt": exclusion.ends_at})
        for exclusion in experiment.exclusions.filter(lifted_at=None)
    ]
    cases = (When(rule, then=Value(True)) for rule in rules)
    return Case(*cases, default=Value(False), output_field=BooleanField())


def merged_tags() -> dict[int, int]:
    """The tag that each merged tag has become."""
    into = dict(Tag.objects.filter(merged_into__isnull=False).values_list("pk", "merged_into"))

    def final(tag: int) -> int:
        return final(into[tag]) if tag in into else tag

    return {tag: final(tag) for tag in into}
