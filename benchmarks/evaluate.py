"""Times the offline evaluation at the paper's size, on a simulated community.

python -m benchmarks.evaluate          the paper's 21 rankers, beside the baseline alone
python -m benchmarks.evaluate --large  site-wide features and training at 2 million applications
"""

import argparse
import resource
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from tagging.ranking import RANKERS, Community, evaluate, train_all
from tagging.ranking.events.records import Flags, Ints
from tagging.ranking.evidence import Floats
from tagging.ranking.ties import mix

T = TypeVar("T")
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


def timed(what: str, work: Callable[[], T]) -> T:
    start = time.process_time()
    result = work()
    print(f"{what:<52}{time.process_time() - start:6.1f} CPU s")
    return result


def paper_size() -> None:
    site = SimulatedSite(users=3_500, movies=7_000, tags=13_000, applications=84_000)
    events = list(site.applications()), list(site.thumbs(150_000)), list(site.searches(50_000))
    ratings = list(site.ratings(75_000))
    papers = [name for name in RANKERS if name not in ("extended", "concise")]
    timed("num-item-apps alone", lambda: evaluate(Community(*events), ratings, rankers=[], details=False))
    timed("21 rankers", lambda: evaluate(Community(*events), ratings, rankers=papers, details=False))
    timed("21 rankers, with every detail", lambda: evaluate(Community(*events), ratings, rankers=papers))


def large() -> None:
    site = SimulatedSite(users=25_000, movies=87_000, tags=140_000, applications=2_000_000)
    community = timed("Reading events", lambda: Community(site.applications(), site.thumbs(1_000_000)))
    pairs = timed("Site-wide features", lambda: len(community.site_wide().pairs))
    timed("Training four rankers", lambda: train_all(community, []))
    print(f"{pairs:,} pairs; the busiest movie has {np.bincount(community.counts.applied.left).max():,} tags")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    (large if parser.parse_args().large else paper_size)()
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB")
