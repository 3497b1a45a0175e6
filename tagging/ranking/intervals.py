"""Intervals by resampling groups, and agreement between metrics."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from tagging.ranking.evidence import Floats
from tagging.ranking.folds import Tally
from tagging.ranking.metrics import METRICS
from tagging.ranking.results import Agreement, Estimate
from tagging.ranking.ties import settled

RESAMPLES = 2_000
_BATCH = 50


def resample(tallies: Mapping[str, Tally], seed: int) -> dict[str, Floats]:
    """Each tally's metrics (rows) on the groups as they are (column 0) and on each resample of them.

    Equal seeds draw equal resamples, so a difference between two results is paired.
    """
    hits = np.concatenate([tally.hits for tally in tallies.values()])
    tries = np.concatenate([tally.tries for tally in tallies.values()])
    rng, groups = np.random.default_rng(seed), hits.shape[1]
    columns = [hits.sum(axis=1) / tries.sum(axis=1)]
    for _ in range(RESAMPLES // _BATCH):
        drawn = [np.bincount(rng.integers(groups, size=groups), minlength=groups) for _ in range(_BATCH)]
        times = np.array(drawn, dtype=np.float64).T
        columns.append(hits @ times / np.maximum(tries @ times, 1e-12))
    return dict(zip(tallies, np.split(np.column_stack(columns), len(tallies)), strict=True))


def estimates(resampled: Floats) -> dict[str, Estimate]:
    return {
        metric: Estimate(float(row[0]), *np.quantile(row[1:], [0.025, 0.975]).tolist())
        for metric, row in zip(METRICS, settled(resampled) + 0.0, strict=True)  # + 0.0: no "-0.0"
    }


def agreement(values: Floats) -> list[Agreement]:
    """How alike each two metrics (columns) judge the rankers (rows)."""
    from scipy.stats import rankdata

    columns = dict(zip(METRICS, settled(values).T, strict=True))
    return [
        Agreement(a, b, _correlation(x, y), _correlation(rankdata(x), rankdata(y)))
        for (a, x), (b, y) in combinations(columns.items(), 2)
    ]


def _correlation(x: Floats, y: Floats) -> float | None:
    defined = len(x) > 2 and np.ptp(x) > 0 and np.ptp(y) > 0
    return float(np.corrcoef(x, y)[0, 1]) if defined else None
