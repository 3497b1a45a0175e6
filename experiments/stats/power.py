"""How long a browsing study must run, judged from the site's recent thumbs or from assumptions."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, comb, inf
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from experiments.stats.estimates import MIN_RATERS, running_multiplier
from experiments.stats.thumbs import Integers, Thumbs

# The paper's precision, and what `recent_traffic` measures on simulated raters with the paper's skew.
PRECISION, DESIGN_EFFECT, MEMBER_EFFECT = 0.42, 2.2, 104.0
# Large enough that rounding their thumbs to a whole number has no effect.
ASSUMED_RATERS = 1000


@dataclass(frozen=True)
class Traffic:
    """Recent thumbs, summed up.

    `design_effect` is how many thumbs are worth one independent thumb, given the agreement within a
    (member, movie) pair. `member_effect` is what the agreement within a member adds to that.
    """

    days: float
    raters: int
    thumbs: int
    precision: float
    design_effect: float
    member_effect: float


@dataclass(frozen=True)
class Need:
    """The size that a study needs. `raters` is a suitable value for `Design.planned_raters`."""

    thumbs: int
    raters: int
    weeks: int


@dataclass(frozen=True)
class Plan:
    """The size needed to find the gain with the final test, and with the wider running interval."""

    at_end: Need
    running: Need


def recent_traffic(*, member: ArrayLike, movie: ArrayLike, up: ArrayLike, days: float) -> Traffic | None:
    """Summarise the thumbs of the last `days`. None without two raters and both kinds of thumb."""
    if not days > 0:
        raise ValueError("The window must be longer than zero days.")
    thumbs = Thumbs(member=member, arm=np.zeros(np.shape(member)), up=up)
    pair, _ = thumbs.per_member("movie", movie)
    if thumbs.raters < 2 or thumbs.up.all() or not thumbs.up.any():
        return None
    precision = float(thumbs.up.mean())
    design_effect = max(1.0, _inflation(thumbs, pair))
    member_effect = max(0.0, _inflation(thumbs, thumbs.rater) - design_effect)
    return Traffic(days, thumbs.raters, len(thumbs), precision, design_effect, member_effect)


def assumed_traffic(
    *,
    raters_per_week: float,
    thumbs_per_rater: float,
    precision: float = PRECISION,
    design_effect: float = DESIGN_EFFECT,
    member_effect: float = MEMBER_EFFECT,
) -> Traffic:
    """Traffic to plan from before any thumb exists. Its window is the time that 1,000 raters take to come.

    `raters_per_week` counts members who give their first thumb of the study, and `thumbs_per_rater` is
    their mean over the whole study. The paper had 45 and 31.
    """
    if not (0 < raters_per_week < inf and 1 <= thumbs_per_rater < inf):
        raise ValueError("Assume more than zero raters a week, and at least one thumb from each.")
    if not 0 < precision < 1:
        raise ValueError("Give the precision as a share between 0 and 1: 0.42 is 42%.")
    if not (1 <= design_effect < inf and 0 <= member_effect < inf):
        raise ValueError("A design effect is 1 or more, and a member effect 0 or more.")
    days, thumbs = 7 * ASSUMED_RATERS / raters_per_week, round(ASSUMED_RATERS * thumbs_per_rater)
    return Traffic(days, ASSUMED_RATERS, thumbs, precision, design_effect, member_effect)


def plan(
    traffic: Traffic, *, gain: float, weights: Sequence[int], power: float = 0.9, alpha: float = 0.05
) -> Plan:
    """The size at which a true `gain` (0.07 for seven points) between the two smallest arms is found."""
    if not (0.0001 <= gain < 1 and 0.5 <= power < 1 and 0 < alpha < 1):
        raise ValueError("Give shares below 1: a gain from 0.0001, a power from 0.5 and an alpha above 0.")
    if len(weights) < 2 or min(weights) <= 0:
        raise ValueError("A plan needs two or more arms, each with a weight above zero.")
    normal, share = NormalDist(), alpha / comb(len(weights), 2)
    variance = _variance_per_thumb(traffic, gain, weights)

    def need(multiplier: float) -> Need:
        return _need(traffic, variance * ((multiplier + normal.inv_cdf(power)) / gain) ** 2)

    # On reaching the planned number of raters, the running multiplier is the same whatever that number is.
    return Plan(need(normal.inv_cdf(1 - share / 2)), need(float(running_multiplier(1, 1, share))))


def _inflation(thumbs: Thumbs, cluster: Integers) -> float:
    residuals = np.bincount(cluster, weights=thumbs.up - thumbs.up.mean())
    return float(residuals @ residuals / (len(thumbs) * thumbs.up.var()))


def _variance_per_thumb(traffic: Traffic, gain: float, weights: Sequence[int]) -> float:
    """Arms are drawn per (member, movie), so a member's leniency cancels, except in what they gain.

    A better ranker is taken to spare every member the same share of their downs.
    """
    noisiest = min(max(0.5, traffic.precision), traffic.precision + gain)
    split = sum(sum(weights) / weight for weight in sorted(weights)[:2])
    spared = min(1.0, gain / (1 - traffic.precision))
    return noisiest * (1 - noisiest) * (traffic.design_effect * split + traffic.member_effect * spared**2)


def _need(traffic: Traffic, thumbs: float) -> Need:
    windows = max(thumbs / traffic.thumbs, MIN_RATERS / traffic.raters)
    amounts = (traffic.thumbs, traffic.raters, traffic.days / 7)
    return Need(*(ceil(round(windows * amount, 6)) for amount in amounts))
