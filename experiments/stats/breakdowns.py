"""Further views of the counted thumbs, to see where a result comes from and how sturdy it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from experiments.stats.analysis import Analysis, Design, analyse
from experiments.stats.thumbs import Thumbs


@dataclass(frozen=True)
class Rates:
    """An arm's ups and downs per 1,000 distinct (member, movie, tag) shown."""

    arm: int
    shown: int
    ups: float | None
    downs: float | None


def by_group(thumbs: Thumbs, labels: ArrayLike, design: Design) -> dict[Any, Analysis]:
    """The whole analysis for each label that occurs (a page, a position, a day), in sorted order."""
    column = thumbs.column("labels", labels)
    names = np.sort(np.unique_values(column))
    group = np.searchsorted(names, column)
    rows = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group)))[:-1]
    return {name: analyse(thumbs.take(part), design) for name, part in zip(names.tolist(), rows, strict=True)}


def per_thousand_shown(analysis: Analysis, shown: Sequence[int]) -> tuple[Rates, ...]:
    """Rates that show whether an arm gets more ups or only fewer downs. `shown` has one count per arm."""
    if len(shown) != len(analysis.arms):
        raise ValueError(f"'shown' needs one count for each of the {len(analysis.arms)} arms.")
    return tuple(
        Rates(arm.arm, count, _per_thousand(arm.ups, count), _per_thousand(arm.thumbs - arm.ups, count))
        for arm, count in zip(analysis.arms, shown, strict=True)
    )


def busiest_share(thumbs: Thumbs, top: int = 5) -> float | None:
    """The share of all thumbs that the `top` busiest raters gave."""
    if not len(thumbs):
        return None
    return int(np.sort(np.bincount(thumbs.rater))[::-1][:top].sum()) / len(thumbs)


def first_per_tag(thumbs: Thumbs, *, tag: ArrayLike, time: ArrayLike) -> Thumbs:
    """Keep only each member's earliest thumb on each tag. `time` holds numbers or datetimes."""
    pair, pairs = thumbs.per_member("tag", tag)
    in_time = np.argsort(thumbs.column("time", time), kind="stable")
    first = np.full(pairs, len(thumbs))
    np.minimum.at(first, pair[in_time], np.arange(len(thumbs)))
    return thumbs.take(in_time[first])


def _per_thousand(count: int, shown: int) -> float | None:
    return 1000 * count / shown if shown else None
