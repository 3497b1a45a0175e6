"""The counted thumbs of a study, as columns."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class Thumbs:
    """One row per counted thumb: who gave it (any id or pseudonym), its arm's index, and if it was up."""

    def __init__(self, *, member: ArrayLike, arm: ArrayLike, up: ArrayLike) -> None:
        self.rater, self.raters = numbered(_complete("member", member))
        self.arm: Integers = self.column("arm", _complete("arm", arm)).astype(np.int64)
        self.up = _as_ups(self.column("up", _complete("up", up)))

    def __len__(self) -> int:
        return len(self.rater)

    def column(self, name: str, values: ArrayLike) -> NDArray[Any]:
        array = np.asarray(values)
        if array.shape != (len(self),):
            raise ValueError(f"'{name}' needs one value for each of the {len(self)} thumbs.")
        return array

    def take(self, rows: NDArray[Any]) -> "Thumbs":
        """The rows that a mask or an array of row numbers picks."""
        return Thumbs(member=self.rater[rows], arm=self.arm[rows], up=self.up[rows])

    def per_member(self, name: str, ids: ArrayLike) -> tuple[Integers, int]:
        """Number the distinct combinations of a member and an id."""
        index, distinct = numbered(self.column(name, ids))
        return numbered(self.rater * distinct + index)

    def by_arm_and_rater(self, arms: int) -> tuple[Floats, Floats]:
        """Ups and thumbs, each as a table of arms by raters."""
        if np.any((self.arm < 0) | (self.arm >= arms)):
            raise ValueError(f"Arm indexes must lie between 0 and {arms - 1}.")
        cell, shape = self.arm * self.raters + self.rater, (arms, self.raters)
        ups, thumbs = (np.bincount(rows, minlength=arms * self.raters) for rows in (cell[self.up], cell))
        return ups.reshape(shape).astype(np.float64), thumbs.reshape(shape).astype(np.float64)


def numbered(ids: NDArray[Any]) -> tuple[Integers, int]:
    """Each id's rank among the distinct ids, and how many those are."""
    distinct, index = np.unique(ids, return_inverse=True)
    return index, len(distinct)


def _complete(name: str, values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind in "fO" and any(x is None or not _is_itself(x) for x in array.ravel().tolist()):
        raise ValueError(f"'{name}' has a missing value. Drop those rows first.")
    return array


def _is_itself(value: object) -> bool:
    """False for NaN, and for pandas's NA, which compares as NA."""
    same: object = value == value
    return same is True or same is np.True_


def _as_ups(up: ArrayLike) -> NDArray[np.bool_]:
    # A thumb down stored as -1 would otherwise be cast to True.
    if not np.isin(up, (0, 1)).all():
        raise ValueError("'up' must hold only 1 or True for a thumb up, and 0 or False for a thumb down.")
    return np.asarray(up, dtype=np.bool_)
