"""A simulated community in memory, for the calibration of evaluations and for tests."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tagging.ranking.events.records import Flags, Ints
from tagging.ranking.evidence import Floats
from tagging.ranking.ties import mix

Rows = Iterator[tuple[Any, ...]]


class SimulatedSite:
    """Each tag, and each (movie, tag), has a hidden worth that drives applications, thumbs and stars."""

    def __init__(self, *, users: int, movies: int, tags: int, applications: int, seed: int = 0) -> None:
        self.rng, self.users = np.random.default_rng(seed), users
        self.tag_worth = self.rng.normal(size=tags)
        self.movie = self._popular(movies, applications)
        # A movie draws on its own stretch of the vocabulary, or on the tags that everyone uses.
        own = self.movie * 7 + self._popular(min(tags, 2_000), applications, flatness=1, power=1.6)
        common = self._popular(tags, applications)
        self.tag = np.where(self.rng.random(applications) < 0.5, own % tags, common)
        copied = np.flatnonzero(self._liked(np.arange(applications)))
        copies = self.rng.choice(applications, applications // 4, replace=False)
        sources = self.rng.choice(copied, len(copies))
        self.movie[copies], self.tag[copies] = self.movie[sources], self.tag[sources]

    def applications(self) -> Rows:
        count = len(self.movie)
        return _rows(self._popular(self.users, count), self.movie, self.tag, self.rng.uniform(0, 1e6, count))

    def thumbs(self, count: int) -> Rows:
        shown, users = self.rng.integers(len(self.movie), size=count), self._popular(self.users, count)
        times = self.rng.uniform(1e6, 2e6, count)
        return _rows(users, self.movie[shown], self.tag[shown], self._liked(shown), times)

    def searches(self, count: int) -> Rows:
        tags = self.tag[self.rng.integers(len(self.tag), size=count)]
        return ((user, tag) for user, _, tag in _rows(self._popular(self.users, count), tags, tags))

    def ratings(self, count: int) -> Rows:
        """Members rate up to 12 tags of one movie at a time."""
        pairs = np.unique(np.column_stack([self.movie, self.tag]), axis=0, return_index=True)[1]
        by_movie = np.split(pairs, np.flatnonzero(np.diff(self.movie[pairs])) + 1)
        well_known = [rows for rows in by_movie if len(rows) >= 4]
        while count > 0:
            shown = self.rng.permutation(well_known[self.rng.integers(len(well_known))])[: min(12, count)]
            raters = np.full(len(shown), self.rng.integers(self.users))
            yield from _rows(raters, self.movie[shown], self.tag[shown], np.where(self._liked(shown), 4, 2))
            count -= len(shown)

    def _liked(self, rows: Ints) -> Flags:
        fit = mix(self.movie[rows].astype(np.uint64), self.tag[rows].astype(np.uint64))
        worth: Floats = self.tag_worth[self.tag[rows]] + 3 * (fit - 0.5)
        return worth + self.rng.logistic(size=len(rows)) > 0.8

    def _popular(self, kinds: int, count: int, flatness: int = 20, power: float = 1.0) -> Ints:
        weights = (np.arange(kinds) + float(flatness)) ** -power
        return self.rng.choice(kinds, count, p=weights / weights.sum())


def _rows(user: Ints, movie: Ints, tag: Ints, *rest: Any) -> Rows:
    for start in range(0, len(user), 50_000):
        columns = (column[start : start + 50_000].tolist() for column in (user, movie, tag, *rest))
        yield from (
            (u, m, f"tag {t}" + " too" * (t % 3 == 2), *more) for u, m, t, *more in zip(*columns, strict=True)
        )
