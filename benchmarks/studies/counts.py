"""Error rates of the test of whether counts favour the most applied, on simulated participants.

Run it with `python -m benchmarks.studies.counts`. The participants are those of `panel.py`. The
first arm is the most applied, and without counts the last is five points ahead of it. Counts add a `sway` to
the appeal of the first arm's tags, which is either nothing or the effect that the plan promises to find.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from benchmarks.studies import panel as simulated
from benchmarks.studies.panel import ARMS, CANDIDATES, MOVIES, POOL, Panel, Pool, Scenario
from experiments import stats
from experiments.stats.counts import MOST_APPLIED, lead_weights
from experiments.stats.panel import USUAL_NOISE
from experiments.stats.thumbs import Floats

RANKERS = [MOST_APPLIED, "middle", "last"]
GAIN = 0.05


@dataclass(frozen=True)
class Case:
    people: Scenario
    harshness: float = 0.0  # Counts lower every tag's appeal by this.
    sway_spread: float = 0.0  # Between participants.


MILD = Scenario(taste=0.12, middle=0.5)
CASES = {
    "Mild disagreement about the arms": Case(MILD),
    "Strong disagreement": Case(replace(MILD, taste=0.4)),
    "Counts sway some one way, and some the other": Case(MILD, sway_spread=0.4),
    "Counts make everyone harsher": Case(MILD, harshness=0.4),
    "12 participants": Case(replace(MILD, participants=12)),
    "Critics of one arm drop out": Case(replace(MILD, taste=0.4, drop_out="critics")),
    "Someone looks after every finisher": Case(replace(MILD, watched=True)),
}


def true_effect(pool: Pool, case: Case, sway: float) -> float:
    with_counts = replace(pool, appeal=pool.appeal - case.harshness + sway * pool.chosen[..., 0])
    after, before = (simulated.true_precisions(each, case.people) for each in (with_counts, pool))
    return float(lead_weights(RANKERS) @ (after - before))


def measure(case: Case, panels: int, seed: int = 0) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    pool = simulated.with_gain(simulated.draw_pool(rng, case.people), case.people, GAIN)
    differing = ((pool.chosen @ lead_weights(RANKERS)) ** 2).sum() / POOL
    effect = stats.panel_gain(
        participants=case.people.participants,
        movies=MOVIES,
        differing=4 * differing,
        arms=2,
        noise=USUAL_NOISE,
    )
    planted = brentq(lambda sway: true_effect(pool, case, sway) - effect, 0, 3)
    alarms, found = 0, 0
    for _ in range(panels):
        panel = simulated.draw_panel(rng, pool, case.people)
        shown = rng.permuted(np.broadcast_to(np.arange(MOVIES) % 2, panel.movie.shape), axis=1)
        own = rng.normal(0, case.sway_spread, (len(shown), 1, 1))
        alarms += _claim(pool, panel, shown, own, case) != 0
        found += _claim(pool, panel, shown, own + planted, case) == 1
    return {"false alarms": alarms / panels, "effect": effect, "power": found / panels}


def _claim(pool: Pool, panel: Panel, shown: np.ndarray, sway: Floats, case: Case) -> int:
    """What the report would claim, at the close or at the first look that finds anything."""
    shift = shown[..., None] * (sway * pool.chosen[panel.movie, :, 0] - case.harshness)
    rows = panel.rows(pool)
    thumbs = replace(panel, leaning=panel.leaning + shift).thumbs(pool, rows)
    counts = shown.ravel()[np.flatnonzero(rows) // (CANDIDATES * ARMS)]
    design, finishers = simulated.design_of(case.people), np.flatnonzero(panel.finished)

    def effect(kept: np.ndarray) -> stats.Estimate | None:
        return stats.counts_effect(thumbs.take(kept), counts[kept], RANKERS, design)

    for last in finishers[1:] if case.people.watched else finishers[-1:]:
        so_far = thumbs.rater <= last
        headline = effect(so_far & panel.finished[thumbs.rater])
        everyone = headline if panel.finished.all() else effect(so_far)
        if claim := stats.counts_claim(headline, everyone):
            return claim
    return 0


def main(panels: int = 2000) -> None:
    print(f"{panels:,} simulated panels each, or a tenth of that if watched. Every plan asked for 80% power.")
    for seed, (name, case) in enumerate(CASES.items()):
        rates = measure(case, panels // 10 if case.people.watched else panels, seed)
        print(f"{name}: {', '.join(f'{key} {value:.1%}' for key, value in rates.items())}", flush=True)


if __name__ == "__main__":
    main()
