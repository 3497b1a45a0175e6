"""What a panel can find, judged from the site's own lists before anyone has answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from experiments import stats
from experiments.models import Panel, PoolMovie
from experiments.stats.counts import lead_weights
from experiments.stats.panel import USUAL_NOISE

# Assumptions, not measurements. The Participants page shows the times that people really take.
MINUTES_TO_START_AND_END = 1
WORDS_A_MINUTE = 180
SECONDS_A_MOVIE = 5
SECONDS_A_TAG = 3
SKIPS_A_MOVIE = 1  # for each that they judge, so they know half of those offered


@dataclass(frozen=True)
class Lists:
    """Means over the pool's movies."""

    asked: float  # tags put to a participant
    shown: float  # tags of one arm
    differing: float  # tags that only one of two arms chose, for the two that differ most


def measure_lists(pool: Sequence[PoolMovie]) -> Lists:
    arms = range(len(pool[0].lists))
    differing = (
        fmean(len(set(each.lists[a]) ^ set(each.lists[b])) for each in pool) for a, b in combinations(arms, 2)
    )
    return Lists(
        asked=fmean(len(set().union(*each.lists)) for each in pool),
        shown=fmean(len(tags) for each in pool for tags in each.lists),
        differing=max(differing),
    )


def reading_minutes(panel: Panel) -> float:
    return MINUTES_TO_START_AND_END + len(panel.experiment.information.split()) / WORDS_A_MINUTE


def minutes_each(panel: Panel, lists: Lists) -> int:
    offered, lines = panel.movies * (1 + SKIPS_A_MOVIE), panel.movies * lists.asked + 2 * panel.checks
    return round(reading_minutes(panel) + (SECONDS_A_MOVIE * offered + SECONDS_A_TAG * lines) / 60)


def planned_design(panel: Panel, lists: Lists, disagreement: float, noise: float) -> dict[str, Any]:
    """The arguments that `stats.panel_gain`, `panel_power` and `panel_participants` share."""
    return {
        "movies": panel.headline_movies,
        "differing": lists.differing,
        "shown": lists.shown,
        "arms": panel.experiment.arms.count(),
        "disagreement": disagreement,
        "noise": noise,
    }


def smallest_gain(panel: Panel, lists: Lists, disagreement: float = stats.DISAGREEMENT) -> float | None:
    """The gain that the panel finds with 80% power under the default assumptions, or None."""
    return _gain_if_any(panel, planned_design(panel, lists, disagreement, USUAL_NOISE))


def smallest_counts_effect(
    panel: Panel,
    pool: Sequence[PoolMovie],
    disagreement: float = stats.DISAGREEMENT,
    noise: float = USUAL_NOISE,
) -> float | None:
    """The effect of counts that the panel finds with 80% power, or None."""
    weights = lead_weights([arm.ranker for arm in panel.experiment.arms.all()])
    # With two arms, this is the number of tags that only one of them chose.
    differing = fmean(
        sum(
            float(np.dot(weights, [tag in tags for tags in each.lists])) ** 2
            for tag in set().union(*each.lists)
        )
        for each in pool
    )
    # It is one test, of a difference between the halves, so their variances add.
    differing *= 1 / panel.movies_with_counts + 1 / panel.headline_movies
    design = planned_design(panel, measure_lists(pool), disagreement, noise)
    return _gain_if_any(panel, design | {"differing": differing, "movies": 1, "arms": 2})


def _gain_if_any(panel: Panel, design: dict[str, Any]) -> float | None:
    try:
        return stats.panel_gain(participants=panel.experiment.planned_raters, **design)
    except ValueError:
        return None
