"""Error rates of a panel's statistics, on simulated participants.

Run it with `python -m benchmarks.studies.panel`.

A scenario fixes the arms' lists for 500 movies, and each participant draws 30 of them. The truth is an arm's
precision over those 500 movies and everyone who could be recruited. A participant answers up when the sum of
a tag's appeal, their leniency, their mood on that movie, their taste for the arms and chance is above zero.
All are normal, so the truth is known exactly.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.table import Table
from scipy.optimize import least_squares
from scipy.special import ndtr

from experiments import stats
from experiments.stats.panel import STRONG_DISAGREEMENT, USUAL_NOISE
from experiments.stats.thumbs import Floats, Integers

POOL, CANDIDATES, MOVIES, ARMS = 500, 8, 30, 3
FIRST_AND_LAST = 1  # Among the contrasts 0-1, 0-2 and 1-2.
TAG_SPREAD = 0.8
STRONG_TASTE = 0.4  # It spreads participants' own gains by about five points.
PILOT = 1000
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Scenario:
    """Spreads are standard deviations, in units of the chance in one answer."""

    participants: int = 40  # Who finish.
    planned: int = 0  # If that is more.
    watched: bool = False  # Someone looks after every finisher, and stops at the first difference.
    precision: float = 0.5
    leniency: float = 0.5
    mood: float = 0.5
    taste: float = 0.0
    cant_tell: float = 0.0
    drop_out: str = ""  # Who tends to: "anyone", the "harsh", or "critics" of the last arm.
    middle: float = 0.0  # The middle arm's share of the last arm's gain.
    last_shows: int = 3
    own_mind: float = 1.0  # How far an arm's scores stray from the others'. This gives a D near 2.


SCENARIOS = {
    "Precision 0.5": Scenario(),
    "Precision 0.8": Scenario(precision=0.8),
    "No leniency or mood": Scenario(leniency=0, mood=0),
    "Strong leniency and mood": Scenario(leniency=1.1, mood=1.1),
    "Mild disagreement": Scenario(taste=0.12),
    "Strong disagreement": Scenario(taste=0.4),
    "Strong disagreement, precision 0.8": Scenario(taste=0.55, precision=0.8),
    "15% can't tell": Scenario(cant_tell=0.15),
    "Anyone drops out": Scenario(drop_out="anyone"),
    "The harsh drop out": Scenario(drop_out="harsh", taste=0.12),
    "Critics of one arm drop out": Scenario(drop_out="critics", taste=0.4),
    "One arm shows two tags": Scenario(last_shows=2),
    "Nearly the same lists": Scenario(own_mind=0.15),
    "12 participants": Scenario(participants=12),
    "5 participants": Scenario(participants=5),
    "Several at once": Scenario(participants=20, precision=0.8, taste=0.2, cant_tell=0.15, drop_out="anyone"),
    "Middle arm halfway": Scenario(middle=0.5, taste=0.12),
    "Middle arm halfway, precision 0.8": Scenario(middle=0.5, taste=0.12, precision=0.8),
    "39 of 40 finish": Scenario(participants=39, planned=40, taste=0.12),
    "28 of 40 finish": Scenario(participants=28, planned=40, taste=0.12),
    "28 of 40, strong disagreement": Scenario(participants=28, planned=40, taste=0.4),
    "28 of 40, critics drop out": Scenario(participants=28, planned=40, taste=0.4, drop_out="critics"),
    "12 of 40 finish": Scenario(participants=12, planned=40, taste=0.12),
    "Watched": Scenario(watched=True, taste=0.12),
    "Watched class of 28": Scenario(participants=28, watched=True, taste=0.12),
    "Watched, critics drop out": Scenario(watched=True, taste=0.4, drop_out="critics"),
}


@dataclass(frozen=True)
class Pool:
    """Tables of movies by tags. `chosen` has a third axis, the arms."""

    chosen: Mask
    appeal: Floats
    obscurity: Floats  # The chance of "can't tell".

    @property
    def differing(self) -> float:
        return float((self.chosen[..., 0] != self.chosen[..., -1]).sum() / POOL)

    @property
    def shown(self) -> float:
        return float(self.chosen[..., [0, -1]].sum() / (2 * POOL))


@dataclass(frozen=True)
class Panel:
    """Who saw which movies, and tables of participants by movies by tags."""

    movie: Integers
    leaning: Floats  # All but the tag's appeal.
    asked: Mask
    answered: Mask
    finished: Mask  # By participant.

    def ups(self, pool: Pool) -> Mask:
        return self.leaning + pool.appeal[self.movie] > 0

    def rows(self, pool: Pool) -> Mask:
        """Which arms each answer counts for."""
        return pool.chosen[self.movie] & self.answered[..., None]

    def thumbs(self, pool: Pool, rows: Mask) -> stats.Thumbs:
        answer, arm = np.divmod(np.flatnonzero(rows), ARMS)
        member = answer // (MOVIES * CANDIDATES)
        return stats.Thumbs(member=member, arm=arm, up=self.ups(pool).ravel()[answer])


def draw_pool(rng: np.random.Generator, scenario: Scenario) -> Pool:
    """Three rankers that are equally good in general, and share some of their mistakes."""
    appeal, mistake = rng.normal(size=(2, POOL, CANDIDATES))
    strays = rng.normal(0, scenario.own_mind, (POOL, CANDIDATES, ARMS))
    rank = (-(appeal + mistake)[..., None] - strays).argsort(axis=1).argsort(axis=1)
    chosen = rank < [3, 3, scenario.last_shows]
    appeal -= appeal[chosen[..., 0]].mean()
    return Pool(chosen, TAG_SPREAD * appeal, 2 * scenario.cant_tell * ndtr(-appeal))


def true_precisions(pool: Pool, scenario: Scenario) -> Floats:
    variance = 1 + scenario.leniency**2 + scenario.mood**2 + scenario.taste**2 * pool.chosen.sum(axis=2)
    return _by_arm(pool, ndtr(pool.appeal / np.sqrt(variance)))


def _by_arm(pool: Pool, chance_of_up: Floats) -> Floats:
    weights = pool.chosen * (1 - pool.obscurity)[..., None]
    return np.tensordot(chance_of_up, weights, 2) / weights.sum(axis=(0, 1))


def with_gain(pool: Pool, scenario: Scenario, gain: float) -> Pool:
    """Shift the appeal of each arm's tags until the last arm is exactly `gain` above the first."""

    def shifted(shifts: Floats) -> Pool:
        return replace(pool, appeal=pool.appeal + shifts[0] + pool.chosen[..., 1:] @ shifts[1:])

    wanted = scenario.precision + gain * np.array([0, scenario.middle, 1])
    fit = least_squares(lambda shifts: true_precisions(shifted(shifts), scenario) - wanted, np.zeros(ARMS))
    if abs(fit.fun).max() > 1e-5:
        raise ValueError(f"These lists cannot hold a gain of {gain:.3f}.")
    return shifted(fit.x)


def draw_panel(rng: np.random.Generator, pool: Pool, scenario: Scenario) -> Panel:
    leniency, taste, movies_done = _recruit(rng, scenario)
    movie = np.array([rng.choice(POOL, MOVIES, replace=False) for _ in leniency])
    chosen = pool.chosen[movie]
    leaning = (
        scenario.leniency * leniency[:, None, None]
        + scenario.mood * rng.normal(size=(*movie.shape, 1))
        + scenario.taste * sum(chosen[..., arm] * taste[:, arm, None, None] for arm in range(ARMS))
        + rng.normal(size=(*movie.shape, CANDIDATES))
    )
    asked = pool.chosen.any(axis=2)[movie] & (np.arange(MOVIES) < movies_done[:, None])[..., None]
    answered = asked & (rng.random(asked.shape) >= pool.obscurity[movie])
    return Panel(movie, leaning, asked, answered, movies_done == MOVIES)


def _recruit(rng: np.random.Generator, scenario: Scenario) -> tuple[Floats, Floats, Integers]:
    """People join until enough have finished. Where some drop out, a quarter do, at any point."""
    people = 3 * scenario.participants + 20
    leniency, luck, taste = rng.normal(size=people), rng.normal(size=people), rng.normal(size=(people, ARMS))
    patience = {"": np.inf, "anyone": luck, "harsh": leniency, "critics": taste[:, -1]}[scenario.drop_out]
    finishes = ndtr((patience + rng.normal(size=people)) / np.sqrt(2)) > 0.25
    joins = np.cumsum(finishes) - finishes < scenario.participants
    movies_done = np.where(finishes, MOVIES, rng.integers(1, MOVIES, people))
    return leniency[joins], taste[joins], movies_done[joins]


def true_noise(rng: np.random.Generator, pool: Pool, scenario: Scenario) -> float:
    """The planner's `noise`, from a large pilot of its own, raised for the answers lost to "can't tell"."""
    pilot = draw_panel(rng, pool, replace(scenario, participants=PILOT))
    answers, ups = pilot.answered.sum(axis=2), (pilot.ups(pool) & pilot.answered).sum(axis=2)
    noise = (ups * (answers - ups)).sum() / (answers * (answers - 1)).sum()
    return float(noise * pilot.asked.sum() / answers.sum())


def true_disagreement(rng: np.random.Generator, pool: Pool, scenario: Scenario) -> float:
    """The spread of participants' own differences over the whole pool, without the luck of their answers."""
    leniency, taste, _ = _recruit(rng, replace(scenario, participants=PILOT))
    leaning = scenario.leniency * leniency[:, None, None] + scenario.taste * np.inner(taste, pool.chosen)
    precisions = _by_arm(pool, ndtr((pool.appeal + leaning) / np.hypot(1, scenario.mood)))
    return float(np.std(precisions[:, -1] - precisions[:, 0]))


def measure(scenario: Scenario, panels: int, seed: int = 0) -> dict[str, float]:
    """Each panel answers with equal arms, and with gains that the planner promises to find."""
    rng = np.random.default_rng(seed)
    lists = draw_pool(rng, scenario)
    size = {"movies": MOVIES, "arms": ARMS, "differing": lists.differing, "shown": lists.shown}
    planned, finishers = design_of(scenario).planned_raters, scenario.participants
    equal = with_gain(lists, scenario, 0)
    default_gain = stats.panel_gain(participants=planned, noise=USUAL_NOISE, **size)
    # The disagreement depends a little on the gain, so it is measured near the one that gets planted.
    near = with_gain(lists, scenario, default_gain)
    known = {"noise": true_noise(rng, near, scenario), "disagreement": true_disagreement(rng, near, scenario)}
    informed = with_gain(lists, scenario, stats.panel_gain(participants=finishers, **size, **known))
    disagreement = STRONG_DISAGREEMENT if scenario.taste >= STRONG_TASTE else stats.DISAGREEMENT
    known["stated power"] = stats.panel_power(
        gain=default_gain, participants=finishers, noise=USUAL_NOISE, disagreement=disagreement, **size
    )

    seen = defaultdict(list)
    for _ in range(panels):
        panel = draw_panel(rng, lists, scenario)
        rows = panel.rows(lists)
        null, planted, told = (panel.thumbs(pool, rows) for pool in (equal, near, informed))
        seen["false alarms"].append(bool(_claims(null, panel, scenario)))
        seen["headline alone"].append(
            any(c.holm and c.holm.significant for c in _headline(null, panel, scenario).contrasts)
        )
        seen["default power"].append((ARMS - 1, 0) in _claims(planted, panel, scenario))
        seen["informed power"].append((ARMS - 1, 0) in _claims(told, panel, replace(scenario, watched=False)))
        contrast = _headline(planted, panel, scenario).contrasts[FIRST_AND_LAST]
        interval = contrast.jackknife
        seen["covers"].append(bool(interval and interval.low <= default_gain <= interval.high))
        seen["pooled"].append((contrast.difference, panel.asked.sum()))
        seen["one arm"].append(_one_arm_per_movie(rng, panel, near))
    pooled, one_arm = np.array(seen.pop("pooled")), np.array(seen.pop("one arm"))
    return (
        {name: float(np.mean(values)) for name, values in seen.items()}
        | known
        | {
            "D": lists.differing,
            "gain": default_gain,
            "SE": float(pooled[:, 0].std()),
            "times fewer answers": _cost(one_arm) / _cost(pooled),
        }
    )


def design_of(scenario: Scenario) -> stats.Design:
    phase = stats.Phase.RUNNING if scenario.watched else stats.Phase.FINISHED
    planned = scenario.planned or scenario.participants
    return stats.Design(arms=ARMS, planned_raters=planned, phase=phase, panel=True)


def _headline(thumbs: stats.Thumbs, panel: Panel, scenario: Scenario) -> stats.Analysis:
    return stats.analyse(thumbs.take(panel.finished[thumbs.rater]), design_of(scenario))


def _claims(thumbs: stats.Thumbs, panel: Panel, scenario: Scenario) -> tuple[tuple[int, int], ...]:
    """The (better, worse) arms of the site's verdict, at the close or at the first look that finds any."""
    finishers = np.flatnonzero(panel.finished)
    for last in finishers[1:] if scenario.watched else finishers[-1:]:
        so_far = thumbs.take(thumbs.rater <= last)
        headline = _headline(so_far, panel, scenario)
        everyone = headline if panel.finished.all() else stats.analyse(so_far, headline.design)
        if beats := stats.verdict(headline, ["a", "b", "c"], everyone=everyone).beats:
            return beats
    return ()


def _one_arm_per_movie(rng: np.random.Generator, panel: Panel, pool: Pool) -> tuple[float, int]:
    """The difference and the tags asked about in the paper's design, with the same people and movies."""
    arm = rng.integers(ARMS, size=panel.movie.shape)
    asked, ups = pool.chosen[panel.movie, :, arm] & panel.asked, panel.ups(pool)
    first, last = (ups[asked & panel.answered & (arm == i)[..., None]].mean() for i in (0, ARMS - 1))
    return last - first, asked.sum()


def _cost(studies: Floats) -> float:
    """Variance times answers, which stays level as participants are added."""
    difference, answers = studies.T
    return float(difference.var() * answers.mean())


def alarms_beyond_the_pool(panels: int) -> float:
    """How often rankers that are equal over all movies are told apart, with a new pool for each panel."""
    rng, scenario, alarms = np.random.default_rng(0), Scenario(), 0
    for _ in range(panels):
        pool = draw_pool(rng, scenario)
        panel = draw_panel(rng, pool, scenario)
        alarms += bool(_claims(panel.thumbs(pool, panel.rows(pool)), panel, scenario))
    return alarms / panels


def interaction_false_alarms(panels: int, *, twins: bool) -> float:
    """Densities are drawn at random. With `twins`, the first two arms always choose the same tags."""
    rng, scenario, alarms = np.random.default_rng(0), Scenario(), 0
    pool = draw_pool(rng, scenario)
    if twins:
        pool = replace(pool, chosen=pool.chosen[..., [0, 0, 2]])
    for _ in range(panels):
        panel = draw_panel(rng, pool, scenario)
        rows = panel.rows(pool)
        density = np.repeat(rng.integers(4, size=panel.movie.size), rows.sum(axis=(2, 3)).ravel())
        test = stats.density_interaction(panel.thumbs(pool, rows), density, design_of(scenario))
        alarms += test is not None and test.p_value < 0.05
    return alarms / panels


COLUMNS = {
    "D": ".1f",
    "noise": ".2f",
    "disagreement": ".3f",
    "gain": ".3f",
    "SE": ".4f",
    "false alarms": ".1%",
    "headline alone": ".1%",
    "covers": ".1%",
    "stated power": ".1%",
    "default power": ".1%",
    "informed power": ".1%",
    "times fewer answers": ".1f",
}


def main(panels: int = 1000) -> None:
    table = Table(f"{panels:,} simulated panels each", *COLUMNS, caption="Every plan asked for 80% power.")
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        rates = measure(scenario, panels, seed)
        table.add_row(name, *(format(rates[column], spec) for column, spec in COLUMNS.items()))
    console = Console(width=200)
    console.print(table)
    console.print(f"Rankers equal beyond the pool are told apart: {alarms_beyond_the_pool(panels):.1%}")
    for twins, arms in [(False, "three different arms"), (True, "two arms the same")]:
        console.print(
            f"Interaction false alarms, {arms}: {interaction_false_alarms(panels, twins=twins):.1%}"
        )


if __name__ == "__main__":
    main()
