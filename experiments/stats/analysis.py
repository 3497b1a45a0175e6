"""Thumbs-up precision of each arm, and every contrast between two arms."""

from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations
from math import comb

import numpy as np

from experiments.stats import estimates
from experiments.stats.estimates import MIN_RATERS, Estimate
from experiments.stats.thumbs import Floats, Thumbs

MIN_ARM_RATERS = 10
# A handful of thumbs can tie by chance.
MIN_TIED_THUMBS = 30


class Phase(StrEnum):
    """RUNNING includes paused. STOPPED is an end that the result may have influenced, unlike FINISHED."""

    RUNNING = "running"
    STOPPED = "stopped"
    FINISHED = "finished"


@dataclass(frozen=True, kw_only=True)
class Design:
    """What was fixed at launch, and where the study stands. `arms` is the number of arms."""

    arms: int
    planned_raters: int
    phase: Phase
    alpha: float = 0.05
    panel: bool = False

    def __post_init__(self) -> None:
        if self.arms < 2 or self.planned_raters < 1 or not 0 < self.alpha < 1:
            raise ValueError("A study needs two arms, a planned rater and an alpha between 0 and 1.")
        object.__setattr__(self, "phase", Phase(self.phase))

    @property
    def always_valid(self) -> bool:
        return self.phase != Phase.FINISHED

    def running_test(self, value: float, se: float, raters: int, *, contrasts: int) -> Estimate | None:
        # A panel's participants all do the same work, so few are enough for an always-valid interval.
        test = estimates.small_running_test if self.panel and raters < MIN_RATERS else estimates.running_test
        return test(
            value,
            se,
            raters=raters,
            planned_raters=self.planned_raters,
            alpha=self.alpha,
            contrasts=contrasts,
        )


@dataclass(frozen=True)
class Precision:
    """The share of an arm's thumbs that are up."""

    arm: int
    ups: int
    thumbs: int
    raters: int
    value: float | None = None
    se: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Contrast:
    """Arm b's precision minus arm a's. An estimate is None if there is too little data for it.

    Show `headline`, which is `holm` for a finished study and otherwise `running`, the always-valid interval.
    `jackknife` is not corrected for multiple contrasts, and `paper` is the paper's two-proportion test.
    Arms are `tied` if every rater answered both alike, as in a panel whose arms choose the same tags.
    """

    a: int
    b: int
    difference: float | None = None
    se: float | None = None
    headline: Estimate | None = None
    jackknife: Estimate | None = None
    holm: Estimate | None = None
    running: Estimate | None = None
    paper: Estimate | None = None
    tied: bool = False


@dataclass(frozen=True)
class Analysis:
    """`contrasts` holds every pair of arms with a < b, in the order 0-1, 0-2, 1-2."""

    design: Design
    raters: int
    thumbs: int
    arms: tuple[Precision, ...]
    contrasts: tuple[Contrast, ...]

    def rows(self) -> list[dict[str, float | None]]:
        """A flat row for each contrast with its headline test, as for `pandas.DataFrame`."""
        return [
            {"a": each.a, "b": each.b, "difference": each.difference, "se": each.se}
            | {name: getattr(each.headline, name, None) for name in ("low", "high", "p_value", "significant")}
            for each in self.contrasts
        ]


def analyse(thumbs: Thumbs, design: Design) -> Analysis:
    """Precision per arm and all pairwise contrasts, with members as the independent units."""
    ups, counts = thumbs.by_arm_and_rater(design.arms)
    shifts = estimates.leave_one_out(ups, counts)
    arms = tuple(_precision(i, ups[i], counts[i], shifts[i], design) for i in range(design.arms))
    contrasts = [_contrast(a, b, shifts[b.arm] - shifts[a.arm], design) for a, b in combinations(arms, 2)]
    adjusted = estimates.holm([c.jackknife for c in contrasts], raters=thumbs.raters, alpha=design.alpha)
    with_holm = tuple(
        replace(contrast, holm=holm, headline=contrast.running if design.always_valid else holm)
        for contrast, holm in zip(contrasts, adjusted, strict=True)
    )
    return Analysis(design, thumbs.raters, len(thumbs), arms, with_holm)


def weighted_test(thumbs: Thumbs, weights: Floats, design: Design) -> Estimate | None:
    """One test of a weighted sum of precisions, or None if there is too little data.

    `thumbs.arm` numbers the cells, such as an arm under one condition, and each cell has a weight.
    """
    ups, counts = thumbs.by_arm_and_rater(len(weights))
    shifts, raters = estimates.leave_one_out(ups, counts), thumbs.raters
    cells = [_precision(i, ups[i], counts[i], shifts[i], design) for i in range(len(weights))]
    if not all(cell.raters > 1 and supports_a_test(cell, raters) for cell in cells):
        return None
    if (se := estimates.jackknife_se(weights @ shifts, raters)) is None:
        return None
    value = float(weights @ [cell.value for cell in cells])
    if design.always_valid:
        return design.running_test(value, se, raters, contrasts=1)
    return estimates.t_test(value, se, raters=raters, alpha=design.alpha)


def supports_a_test(arm: Precision, raters: int) -> bool:
    """Whether the arm has enough raters of its own for a test with the whole study's degrees of freedom.

    Otherwise two members' thumbs up in a nearly empty arm would beat any well-measured one.
    """
    if arm.se is None:
        return arm.raters >= MIN_RATERS
    return arm.raters >= min(MIN_ARM_RATERS, raters / 2)


def _precision(arm: int, ups: Floats, thumbs: Floats, shifts: Floats, design: Design) -> Precision:
    counts = Precision(arm, int(ups.sum()), int(thumbs.sum()), int(np.count_nonzero(thumbs)))
    if not counts.thumbs:
        return counts
    value = counts.ups / counts.thumbs
    se = estimates.jackknife_se(shifts, counts.raters)
    if se is None or (design.always_valid and counts.raters < MIN_RATERS):
        return replace(counts, value=value, se=se)
    half = se * _multiplier(counts.raters, design)
    return replace(counts, value=value, se=se, low=max(0.0, value - half), high=min(1.0, value + half))


def _multiplier(raters: int, design: Design) -> float:
    if design.always_valid:
        return float(estimates.running_multiplier(raters, design.planned_raters, design.alpha))
    return estimates.t_multiplier(raters, design.alpha)


def _tied(a: Precision, b: Precision) -> bool:
    """Whether two arms are tied, given that their difference does not vary between raters."""
    same = (a.ups, a.thumbs, a.raters) == (b.ups, b.thumbs, b.raters)
    return same and a.se is not None and a.thumbs >= MIN_TIED_THUMBS


def _contrast(a: Precision, b: Precision, shifts: Floats, design: Design) -> Contrast:
    if a.value is None or b.value is None:
        return Contrast(a.arm, b.arm)
    # Count every rater, even one with no thumb in these two arms, as a regression on all arms would.
    difference, raters = b.value - a.value, len(shifts)
    se = estimates.jackknife_se(shifts, raters) if min(a.raters, b.raters) > 1 else None
    if se is None and _tied(a, b):
        return Contrast(a.arm, b.arm, difference, tied=True)
    if se is None or not (supports_a_test(a, raters) and supports_a_test(b, raters)):
        return Contrast(a.arm, b.arm, difference, se)
    return Contrast(
        a.arm,
        b.arm,
        difference,
        se,
        jackknife=estimates.t_test(difference, se, raters=raters, alpha=design.alpha),
        running=design.running_test(difference, se, raters, contrasts=comb(design.arms, 2)),
        paper=estimates.two_proportion_test(
            ups_a=a.ups, thumbs_a=a.thumbs, ups_b=b.ups, thumbs_b=b.thumbs, alpha=design.alpha
        ),
    )
