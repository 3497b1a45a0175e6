"""Precision by tag density (the paper's Figure 7), and whether the arms' differences depend on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from experiments.stats.analysis import Analysis, Design, analyse, supports_a_test
from experiments.stats.estimates import ROUNDING, leave_one_out
from experiments.stats.thumbs import Floats, Integers, Thumbs


@dataclass(frozen=True, order=True)
class Bin:
    """Movies with `low` to `high` applications, both included."""

    low: int
    high: int

    def __str__(self) -> str:
        return str(self.low) if self.low == self.high else f"{self.low}–{self.high}"


@dataclass(frozen=True)
class Interaction:
    """An F test of whether the differences between arms depend on density."""

    f: float
    df: tuple[int, float]
    p_value: float


def density_bins(density: ArrayLike, bins: int = 4) -> tuple[Bin, ...]:
    """Adjoining, non-empty bins with numbers of thumbs as equal as ties allow; fewer if densities are few."""
    if bins < 1:
        raise ValueError("There must be at least one bin.")
    values, counts = np.unique(np.asarray(density, dtype=np.int64), return_counts=True)
    if not len(values):
        return ()
    lows = values[_even_starts(counts, min(bins, len(values)))].tolist()
    ends = [*lows[1:], int(values[-1]) + 1]
    return tuple(Bin(low, end - 1) for low, end in zip(lows, ends, strict=True))


def by_density(thumbs: Thumbs, density: ArrayLike, design: Design, bins: int = 4) -> dict[Bin, Analysis]:
    """The whole analysis within each bin, sparsest first. All arms share the bins."""
    edges, index = _binned(thumbs, density, bins)
    return {edge: analyse(thumbs.take(index == i), design) for i, edge in enumerate(edges)}


def density_interaction(
    thumbs: Thumbs, density: ArrayLike, design: Design, bins: int = 4
) -> Interaction | None:
    """Test that every contrast is the same in every bin: Hotelling's F on the jackknife covariance."""
    from scipy.special import fdtrc

    edges, index = _binned(thumbs, density, bins)
    if len(edges) < 2 or not _every_cell_supports_a_test(thumbs, index, design):
        return None
    cells = Thumbs(member=thumbs.rater, arm=index * design.arms + thumbs.arm, up=thumbs.up)
    ups, counts = cells.by_arm_and_rater(len(edges) * design.arms)
    gaps = np.kron(_steps(len(edges)), _steps(design.arms))
    value, shifts = gaps @ (ups.sum(axis=1) / counts.sum(axis=1)), gaps @ leave_one_out(ups, counts)
    covariance = (thumbs.raters - 1) / thumbs.raters * shifts @ shifts.T
    wald, terms = _wald(value, covariance)
    raters = _effective_raters(counts.sum(axis=0))
    if not 0 < terms < raters:
        return None
    f = wald * (raters - terms) / (terms * (raters - 1))
    return Interaction(f, (terms, raters - terms), float(fdtrc(terms, raters - terms, f)))


def _wald(value: Floats, covariance: Floats) -> tuple[float, int]:
    """The Wald statistic and its number of terms, which is 0 if a nonzero gap has no variance.

    Where a panel's arms choose the same tags, a gap is zero for every rater and is left out.
    """
    variances, directions = np.linalg.eigh(covariance)
    squares, varies = (value @ directions) ** 2, variances >= ROUNDING
    if np.any(squares[~varies] >= ROUNDING):
        return 0.0, 0
    return float(np.sum(squares[varies] / variances[varies])), int(varies.sum())


def _effective_raters(thumbs: Floats) -> float:
    """Kish's effective sample size, since a few busy raters dominate the estimate of the covariance."""
    return float(thumbs.sum() ** 2 / (thumbs @ thumbs))


def _every_cell_supports_a_test(thumbs: Thumbs, index: Integers, design: Design) -> bool:
    parts = (analyse(thumbs.take(index == i), design) for i in range(index.max() + 1))
    return all(supports_a_test(arm, thumbs.raters) for part in parts for arm in part.arms)


def _steps(levels: int) -> Floats:
    return np.diff(np.eye(levels), axis=0)


def _binned(thumbs: Thumbs, density: ArrayLike, bins: int) -> tuple[tuple[Bin, ...], Integers]:
    column = thumbs.column("density", density)
    edges = density_bins(column, bins)
    return edges, np.searchsorted([edge.low for edge in edges], column, side="right") - 1


def _even_starts(counts: Integers, runs: int) -> list[int]:
    """Where each run starts in the split with the least sum of squared run totals.

    Cutting at quantiles would lose a bin whenever one density holds two of them.
    """
    before = np.concatenate([[0.0], np.cumsum(counts)])
    cost = np.full((runs + 1, len(before)), np.inf)
    cost[0, 0] = 0
    for end in range(1, len(before)):
        cost[1:, end] = (cost[:-1, :end] + (before[end] - before[:end]) ** 2).min(axis=1)
    starts, end = [], len(counts)
    for run in reversed(range(runs)):
        end = int(np.argmin(cost[run, :end] + (before[end] - before[:end]) ** 2))
        starts.append(end)
    return starts[::-1]
