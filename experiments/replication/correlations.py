"""Intervals for how closely the metrics agree, by a bootstrap of the raters or movies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagging.ranking.evaluation.intervals import REPLAYS, Measurement
from tagging.ranking.evaluation.results import Interval
from tagging.ranking.evaluation.run import agreement
from tagging.ranking.evidence import Floats
from tagging.ranking.metrics import METRICS

DRAWS = 2 * REPLAYS


@dataclass(frozen=True)
class Correlations:
    spearman: list[Interval | None]  # of item-top-3 with overall-top-25%, and with class-acc
    lead: Interval | None  # the Pearson of the first of those pairs, minus the highest of any other


def correlations(rankers: Sequence[Measurement]) -> Correlations:
    """The rankers are fixed, so the uncertainty is that of their scores."""
    random = np.random.default_rng(0)
    # A third way of leaving out, if any, is only the overlap of members and movies.
    weights = [random.standard_normal((shifts.shape[1], DRAWS)) for shifts in rankers[0].shifts[:2]]
    scores = np.array([_with_draws(ranker, weights) for ranker in rankers])
    found = [
        [(pair.pearson, pair.spearman) for pair in agreement(draw)] for draw in scores.transpose(2, 0, 1)
    ]
    pearson, spearman = np.array(found, dtype=float).T
    lead = pearson[0] - pearson[1:].max(axis=0)
    return Correlations(list(map(_interval, spearman[:2])), _interval(lead, limit=2))


def _with_draws(ranker: Measurement, weights: Sequence[Floats]) -> Floats:
    """A row for each metric. The first column is its value, and the others are as in other samples."""
    noise = np.sum([shifts @ each for shifts, each in zip(ranker.shifts, weights, strict=False)], axis=0)
    noise *= np.sqrt(ranker.variance_factor)
    refitted, fixed = ranker.replays
    noise[METRICS.index("class_acc")] += np.resize(refitted - fixed - np.mean(refitted - fixed), DRAWS)
    return np.column_stack([ranker.values, ranker.values[:, None] + noise])


def _interval(draws: Floats, limit: float = 1) -> Interval | None:
    """It is symmetric, since noise lowers a correlation and percentiles would thus lie too low."""
    value = float(draws[0])
    if np.isnan(value):
        return None
    margin = float(np.quantile(np.nan_to_num(np.abs(draws[1:] - value), nan=2), 0.95))
    return Interval(value, max(value - margin, -limit), min(value + margin, limit))
