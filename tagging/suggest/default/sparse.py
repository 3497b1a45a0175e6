"""Sparse rows in plain numpy, so that serving a suggestion does not import scipy."""

from typing import NamedTuple, Self

import numpy as np

from tagging.suggest.language.phrases import Flags, Floats, Ints


class Rows(NamedTuple):
    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, rows: Ints, columns: Ints, values: Floats, height: int) -> Self:
        order = np.lexsort((columns, rows))
        starts = np.searchsorted(rows[order], np.arange(height + 1))
        return cls(starts, columns[order].astype(np.int32), values[order].astype(np.float32))

    def row(self, number: int) -> tuple[Ints, Floats]:
        span = slice(self.starts[number], self.starts[number + 1])
        return self.columns[span], self.values[span]

    def take(self, rows: Ints) -> tuple[Ints, Ints, Floats]:
        """For every entry in these rows, return its row's index in `rows`, its column and its value."""
        starts = self.starts[rows]
        sizes = self.starts[rows + 1] - starts
        entries = np.repeat(starts - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
        return np.repeat(np.arange(len(rows)), sizes), self.columns[entries], self.values[entries]


def look_up(wanted: Ints, sorted_ids: Ints, values: Floats) -> Floats:
    """The value (or row of values) of each wanted id, and zero for an id that has none."""
    found = np.zeros((len(wanted), *values.shape[1:]))
    if len(sorted_ids):
        places = np.minimum(np.searchsorted(sorted_ids, wanted), len(sorted_ids) - 1)
        hit = sorted_ids[places] == wanted
        found[hit] = values[places[hit]]
    return found


def among(wanted: Ints, sorted_ids: Ints) -> Flags:
    """np.isin, without its overhead on short arrays."""
    return sorted_ids.searchsorted(wanted, "right") > sorted_ids.searchsorted(wanted)


def largest(values: Floats, limit: int) -> Ints:
    """Return the indexes of the largest positive values, largest first. The earlier one wins a tie."""
    places = np.flatnonzero(values > 0)  # first, because np.partition is slow on many equal values
    if len(places) > limit:
        positive = values[places]
        places = places[positive >= np.partition(positive, -limit)[-limit]]
    return places[np.argsort(-values[places], kind="stable")[:limit]]
