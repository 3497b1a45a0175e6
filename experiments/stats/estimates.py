"""Standard errors, intervals and p-values. scipy is imported on first use, since pages don't need it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from experiments.stats.thumbs import Floats

MIN_RATERS = 30
ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A difference, with an interval that leaves out zero exactly when the p-value is below alpha."""

    value: float
    se: float
    low: float
    high: float
    p_value: float

    @property
    def significant(self) -> bool:
        return self.low > 0 or self.high < 0


def leave_one_out(ups: Floats, thumbs: Floats) -> Floats:
    """How far precision moves when each rater (the last axis) is left out. Needs two raters with thumbs."""
    total = thumbs.sum(axis=-1, keepdims=True)
    precision = ups.sum(axis=-1, keepdims=True) / np.maximum(total, 1)
    return np.asarray((precision * thumbs - ups) / np.maximum(total - thumbs, 1))


def jackknife_se(shifts: Floats, raters: int) -> float | None:
    """sqrt((G - 1) / G x the sum of squared leave-one-out shifts); None when nothing varies."""
    se = sqrt((raters - 1) / raters * float(shifts @ shifts))
    return se if se > ROUNDING else None


def t_multiplier(raters: int, alpha: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(raters - 1, 1 - alpha / 2))


def t_test(value: float, se: float, *, raters: int, alpha: float) -> Estimate:
    """Student's t with G - 1 degrees of freedom."""
    from scipy.special import stdtr

    p_value = 2 * float(stdtr(raters - 1, -abs(value) / se))
    return _around(value, se, t_multiplier(raters, alpha), p_value)


def holm(tests: Sequence[Estimate | None], *, raters: int, alpha: float) -> list[Estimate | None]:
    """Holm's step-down over t tests; one that could not be made still counts in the family.

    Each interval has the level at which its test was made. Once a test fails, the rest keep that level.
    """
    adjusted: list[Estimate | None] = [None] * len(tests)
    ranked = sorted(((i, test) for i, test in enumerate(tests) if test), key=lambda pair: pair[1].p_value)
    p_value, level = 0.0, alpha
    for rank, (i, test) in enumerate(ranked):
        remaining = len(tests) - rank
        if p_value < alpha:
            level = alpha / remaining
        p_value = min(1.0, max(p_value, remaining * test.p_value))
        adjusted[i] = _around(test.value, test.se, t_multiplier(raters, level), p_value)
    return adjusted


def running_multiplier(raters: ArrayLike, planned_raters: int, alpha: float) -> Floats:
    """The always-valid half-width, in SEs: sqrt(2 (n r + 1) / (n r) x ln(sqrt(n r + 1) / alpha))."""
    nr = np.asarray(raters) * _tuning(planned_raters, alpha)
    return np.asarray(np.sqrt(2 * (nr + 1) / nr * np.log(np.sqrt(nr + 1) / alpha)))


def running_test(
    value: float, se: float, *, raters: int, planned_raters: int, alpha: float, contrasts: int
) -> Estimate | None:
    """The always-valid interval, with alpha split evenly over the contrasts.

    Its p-value is the alpha at which the interval, with r held fixed, would just touch zero.
    """
    if raters < MIN_RATERS:
        return None
    share = alpha / contrasts
    nr = raters * _tuning(planned_raters, share)
    p_value = contrasts * sqrt(nr + 1) * exp(-((value / se) ** 2) * nr / (2 * (nr + 1)))
    return _around(value, se, float(running_multiplier(raters, planned_raters, share)), min(1.0, p_value))


def small_running_test(
    value: float, se: float, *, raters: int, planned_raters: int, alpha: float, contrasts: int
) -> Estimate | None:
    """`running_test` for few raters who weigh alike, as Student's t is to the normal test.

    With c = (alpha² / (n r + 1)) ^ (1 / n), the half-width is sqrt((n - 1)(1 - c) / (c - 1 / (n r + 1))) SEs.
    With very few raters it is infinite, and there is no estimate.
    """
    share, t_squared, df = alpha / contrasts, (value / se) ** 2, raters - 1
    spread = raters * _tuning(planned_raters, share) + 1
    c = (share**2 / spread) ** (1 / raters)
    if c <= 1 / spread:
        return None
    p_value = contrasts * sqrt(spread) * ((df + t_squared / spread) / (df + t_squared)) ** (raters / 2)
    return _around(value, se, sqrt(df * (1 - c) / (c - 1 / spread)), min(1.0, p_value))


def two_proportion_test(
    *, ups_a: int, thumbs_a: int, ups_b: int, thumbs_b: int, alpha: float
) -> Estimate | None:
    """The paper's test, which takes every thumb as independent of every other."""
    a, b = ups_a / thumbs_a, ups_b / thumbs_b
    se = sqrt(a * (1 - a) / thumbs_a + b * (1 - b) / thumbs_b)
    if not se:
        return None
    normal = NormalDist()
    return _around(b - a, se, normal.inv_cdf(1 - alpha / 2), 2 * normal.cdf(-abs(b - a) / se))


def _tuning(planned_raters: int, alpha: float) -> float:
    """r, which makes the running interval tightest near the planned number of raters."""
    return (-2 * log(alpha) + log(1 - 2 * log(alpha))) / planned_raters


def _around(value: float, se: float, multiplier: float, p_value: float) -> Estimate:
    return Estimate(value, se, value - multiplier * se, value + multiplier * se, p_value)
