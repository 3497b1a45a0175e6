"""Whether the three metrics put the rankers in the same order."""

from itertools import combinations

import numpy as np

from tagging.ranking.evaluation.results import Agreement
from tagging.ranking.evidence import Floats
from tagging.ranking.metrics import METRICS
from tagging.ranking.ties import rounded


def agreement(values: Floats) -> list[Agreement]:
    """How alike each two metrics (columns) judge the rankers (rows)."""
    from scipy.stats import rankdata

    columns = dict(zip(METRICS, rounded(values).T, strict=True))
    return [
        Agreement(a, b, _correlation(x, y), _correlation(rankdata(x), rankdata(y)))
        for (a, x), (b, y) in combinations(columns.items(), 2)
    ]


def _correlation(x: Floats, y: Floats) -> float | None:
    defined = len(x) > 2 and np.ptp(x) > 0 and np.ptp(y) > 0
    return float(np.corrcoef(x, y)[0, 1]) if defined else None
