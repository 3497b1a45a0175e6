"""Counting events by two codes at once, such as a member and a tag."""

import numpy as np

from tagging.ranking.events.records import UNKNOWN, Flags, Ints
from tagging.ranking.evidence import Floats


class Combinations:
    """The distinct combinations in two columns of codes, sorted by the left one."""

    def __init__(self, left: Ints, right: Ints) -> None:
        self._keys, self.of_event = np.unique(_joined(left, right), return_inverse=True)
        self.left, self.right = self._keys >> 32, self._keys & 0xFFFFFFFF
        self.count = total(self.of_event, len(self._keys))

    def __len__(self) -> int:
        return len(self._keys)

    def sum(self, per_event: Floats | Flags) -> Floats:
        return total(self.of_event, len(self), per_event)

    def find(self, left: Ints, right: Ints) -> Ints:
        """The place of each combination, or UNKNOWN."""
        keys = _joined(left, right)
        if not len(self):
            return np.full_like(keys, UNKNOWN)
        places = np.minimum(np.searchsorted(self._keys, keys), len(self) - 1)
        return np.where(self._keys[places] == keys, places, UNKNOWN)


def total(codes: Ints, size: int, weights: Floats | Flags | None = None) -> Floats:
    return np.bincount(codes, weights, size).astype(np.float64)


def mean(codes: Ints, size: int, values: Floats | Flags) -> Floats:
    """The mean value for each code; NaN for a code that never occurs."""
    counts = total(codes, size)
    return total(codes, size, values) / np.where(counts > 0, counts, np.nan)


def at(values: Floats, places: Ints, unknown: float = 0.0) -> Floats:
    found = np.full(len(places), unknown, np.float64)
    known = places != UNKNOWN
    found[known] = values[places[known]]
    return found


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The numbers of all these ranges, one range after another."""
    offsets: Ints = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return offsets + np.arange(len(offsets))


def _joined(left: Ints, right: Ints) -> Ints:
    # If either side is UNKNOWN, the result is negative and is never found.
    return (left << 32) | right
