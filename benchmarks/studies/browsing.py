"""Error rates and power of a browsing study's statistics, on simulated raters.

Run it with `python -m benchmarks.studies.browsing`. The raters are fitted to the paper's figures.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.table import Table
from scipy.optimize import brentq

from experiments import stats
from experiments.stats.estimates import leave_one_out, running_multiplier
from experiments.stats.thumbs import Floats, Integers

RATERS, LIGHT_RATERS, THUMBS, DAYS, ARMS = 592, 366, 18_271, 92, 3
HEAVIEST = (1_500, 1_100)  # The paper says only that two raters passed 1,000.
PRECISION = 0.42
GAIN = 0.07
# a + b of the paper's by-member beta prior. It measured no moods, so they get the same spread.
CONCENTRATION = 0.76 + 2.15
MOVIES_PER_SITTING = 5
ACCOUNTS = 11
SPLITS = {
    "Equal arms": {},
    "A gain of 7 points": {"gain": GAIN},
    "A gain of 25 points": {"gain": 0.25},
    "Accounts with 10 movies each": {"movies": 10},
    "The same, in a study of two weeks": {"movies": 10, "days": 14},
    "Accounts with 20 movies each": {"movies": 20},
    "Accounts with 40 movies each": {"movies": 40},
    "The same, with a fifth of thumbs reversed": {"movies": 40, "slips": 0.2},
}
DESIGN = stats.Design(arms=ARMS, planned_raters=RATERS, phase=stats.Phase.FINISHED)


@dataclass(frozen=True)
class Study:
    thumbs: stats.Thumbs
    movie: Integers
    day: Integers
    density: Integers


@cache
def thumbs_per_rater() -> Integers:
    """The paper's skew, with a power law from 6 to 1,000 thumbs between its two stated ends."""
    light = np.resize([1, 2, 3, 4, 5], LIGHT_RATERS)
    others = RATERS - LIGHT_RATERS - len(HEAVIEST)
    quantile = (np.arange(others) + 0.5) / others

    def middle(slope: float) -> Floats:
        return np.asarray((6**-slope + quantile * (1000**-slope - 6**-slope)) ** (-1 / slope))

    slope = brentq(lambda s: middle(s).sum() + light.sum() + sum(HEAVIEST) - THUMBS, 0.1, 2)
    return np.array([*light, *middle(slope).round(), *HEAVIEST], dtype=np.int64)


def simulate(seed: int, gain: float = 0.0) -> Study:
    """Raters thumb 2 to 5 tags of a movie in one mood, several movies a sitting. The last arm gains."""
    rng = np.random.default_rng(seed)
    member = np.repeat(np.arange(RATERS), thumbs_per_rater())
    movie = _runs(member, rng.integers(2, 6, len(member)))
    owner = member[np.flatnonzero(np.diff(movie, prepend=-1))]
    sitting = _runs(owner, rng.geometric(1 / MOVIES_PER_SITTING, len(owner)))
    day = rng.integers(DAYS, size=len(owner))[sitting]
    arm = rng.integers(ARMS, size=len(owner))
    mood = _around(rng, _around(rng, np.full(RATERS, PRECISION))[owner])
    # The better arm turns a fixed share of would-be downs into ups, so harsh raters gain most.
    mood += (arm == ARMS - 1) * (1 - mood) * gain / (1 - PRECISION)
    up = rng.random(len(member)) < mood[movie]
    density = rng.geometric(1 / 50, len(owner))
    return Study(stats.Thumbs(member=member, arm=arm[movie], up=up), movie, day[movie], density[movie])


def _runs(owner: Integers, lengths: Integers) -> Integers:
    """Number the rows in runs of the given lengths, cut short where the owner changes."""
    starts = np.diff(owner, prepend=-1) != 0
    cuts = np.cumsum(lengths)
    starts[cuts[cuts < len(owner)]] = True
    return np.asarray(np.cumsum(starts) - 1)


def _around(rng: np.random.Generator, mean: Floats) -> Floats:
    return rng.beta(mean * CONCENTRATION, (1 - mean) * CONCENTRATION).clip(1e-9, 1 - 1e-9)


def daily_alarms(study: Study) -> dict[str, NDArray[np.bool_]]:
    """Whether each test fires, by contrast and day: all 92 looks at once, with the library's formulas."""
    thumbs = study.thumbs
    cell = (study.day * ARMS + thumbs.arm) * RATERS + thumbs.rater
    ups, counts = _so_far(cell[thumbs.up]), _so_far(cell)
    raters, totals = counts.any(axis=1).sum(axis=1).clip(1), counts.sum(axis=2).clip(1).T
    precision, shifts = ups.sum(axis=2).T / totals, leave_one_out(ups, counts)
    a, b = np.array(list(combinations(range(ARMS), 2))).T
    products = (shifts @ shifts.mT).T
    se = np.sqrt((raters - 1) / raters * (products[a, a] + products[b, b] - 2 * products[a, b]))
    gap, binomial = abs(precision[b] - precision[a]), precision * (1 - precision) / totals
    multiplier = running_multiplier(raters, RATERS, DESIGN.alpha / comb(ARMS, 2))
    return {
        "running": (gap > multiplier * se) & (raters >= stats.MIN_RATERS),
        "paper": gap > 1.96 * np.sqrt(binomial[a] + binomial[b]),
    }


def _so_far(cell: Integers) -> Floats:
    """Running totals by day, arm and rater. Single precision holds counts exactly, in half the time."""
    daily = np.bincount(cell, minlength=DAYS * ARMS * RATERS).astype(np.float32).reshape(DAYS, -1)
    return np.asarray(np.tri(DAYS, dtype=np.float32) @ daily).reshape(DAYS, ARMS, RATERS)


def false_alarms(studies: int) -> dict[str, Floats]:
    """Rates over A/A studies; one for each contrast, except where the name says 'any'."""
    seen = defaultdict(list)
    for seed in range(studies):
        study = simulate(seed)
        contrasts = stats.analyse(study.thumbs, DESIGN).contrasts
        daily = daily_alarms(study)
        seen["jackknife"].append([_fires(c.jackknife) for c in contrasts])
        seen["paper's test"].append([_fires(c.paper) for c in contrasts])
        seen["Holm, any contrast"].append([any(_fires(c.holm) for c in contrasts)])
        seen["running interval, daily looks, any contrast"].append([bool(daily["running"].any())])
        seen["paper's test, daily looks, any contrast"].append([bool(daily["paper"].any())])
    return {name: np.mean(rows, axis=0) for name, rows in seen.items()}


def planted_gain(studies: int) -> dict[str, float]:
    """How often each interval, at the end, covers and finds the last arm's gain over the first."""
    seen = defaultdict(list)
    for seed in range(studies, 2 * studies):
        contrast = stats.analyse(simulate(seed, GAIN).thumbs, DESIGN).contrasts[ARMS - 2]
        for name in ("jackknife", "holm", "running", "paper"):
            estimate = getattr(contrast, name)
            seen[f"{name} covers"].append(estimate.low <= GAIN <= estimate.high)
            seen[f"{name} finds"].append(estimate.low > 0)
    return {name: float(np.mean(rows)) for name, rows in seen.items()}


def interaction_false_alarms(studies: int) -> float:
    """Over studies whose gain is the same at every density."""
    simulated = (simulate(seed, GAIN) for seed in range(studies))
    tests = (stats.density_interaction(study.thumbs, study.density, DESIGN) for study in simulated)
    return sum(test is not None and test.p_value < DESIGN.alpha for test in tests) / studies


def with_accounts(
    seed: int, gain: float, days: int, movies: int, slips: float
) -> tuple[stats.Thumbs, Integers]:
    """Thumbs and their movies, with accounts that thumb up in the last arm and down in the others."""
    rng, study = np.random.default_rng(seed), simulate(seed, gain)
    real = study.thumbs.take(study.day < days)
    arm = rng.integers(ARMS, size=ACCOUNTS * movies).repeat(3)
    movie = np.arange(len(arm)) // 3
    thumbs = stats.Thumbs(
        member=np.r_[real.rater + ACCOUNTS, np.arange(ACCOUNTS).repeat(3 * movies)],
        arm=np.r_[real.arm, arm],
        up=np.r_[real.up, (arm == ARMS - 1) ^ (rng.random(len(arm)) < slips)],
    )
    return thumbs, np.r_[study.movie[study.day < days], movie]


def splits(
    studies: int, gain: float = 0, days: int = DAYS, movies: int = 0, slips: float = 0
) -> dict[str, float]:
    """What the check for raters who split by arm does, if planted accounts thumb so many movies each."""
    seen, rankers, planted = defaultdict(list), ["a", "b", "c"], ACCOUNTS if movies else 0
    for seed in range(studies):
        thumbs, movie = with_accounts(seed, gain, days, movies, slips)
        named = np.array([s.rater for s in stats.split_raters(thumbs, movie=movie, weights=[1] * ARMS)])
        others = thumbs.take(~np.isin(thumbs.rater, named))
        full, without = (stats.verdict(stats.analyse(part, DESIGN), rankers) for part in (thumbs, others))
        alarm = not set(full.beats) <= set(without.beats)
        seen["accounts named"].append((named < planted).sum() / ACCOUNTS)
        seen["an honest rater named"].append((named >= planted).any())
        seen["alarm"].append(alarm)
        seen["last arm wins"].append(full.winner == ARMS - 1)
        seen["wins with no alarm"].append(full.winner == ARMS - 1 and not alarm)
    return {name: float(np.mean(rows)) for name, rows in seen.items()}


def planned_thumbs(power: float, samples: int = 50) -> list[int]:
    """What the planner asks for the running interval to reach `power`, from each sample of A/A traffic."""
    studies = (simulate(seed) for seed in range(samples))
    traffic = (
        stats.recent_traffic(member=s.thumbs.rater, movie=s.movie, up=s.thumbs.up, days=DAYS) for s in studies
    )
    return [stats.plan(t, gain=GAIN, weights=[1] * ARMS, power=power).running.thumbs for t in traffic if t]


def _fires(estimate: stats.Estimate | None) -> bool:
    return estimate is not None and estimate.significant


def _show(heading: str, unit: str, rows: dict[str, str]) -> None:
    table = Table(heading, unit)
    for row in rows.items():
        table.add_row(*row)
    Console().print(table)


def main(studies: int = 1000) -> None:
    alarms = {name: ", ".join(f"{r:.1%}" for r in rates) for name, rates in false_alarms(studies).items()}
    _show(f"{studies:,} simulated A/A studies", "False alarms", alarms)
    planted = planted_gain(studies) | {"interaction false alarms": interaction_false_alarms(studies)}
    _show(f"{studies:,} simulated 7-point gains", "Rate", {name: f"{r:.1%}" for name, r in planted.items()})
    asked = planned_thumbs(planted["running finds"])
    spread = f"{np.mean(asked):,.0f} ({min(asked):,} to {max(asked):,})"
    _show("For that power", "Thumbs", {"simulated": f"{thumbs_per_rater().sum():,}", "planned": spread})
    for name, given in SPLITS.items():
        _show(name, "Rate", {row: f"{rate:.1%}" for row, rate in splits(studies, **given).items()})


if __name__ == "__main__":
    main()
