"""How well scores pick out valuable tags. Tied scores always count at their expected value."""

from dataclasses import dataclass

import numpy as np

from tagging.ranking.events.combinations import total
from tagging.ranking.events.records import Flags, Ints
from tagging.ranking.evidence import Floats
from tagging.ranking.ties import rounded

TOP_N = 3
TOP_SHARE = 0.25
METRICS = ("item_top_n", "overall_top", "class_acc")


@dataclass(frozen=True)
class Marks:
    """What each rating (a column) adds to each of METRICS (a row): a metric is earned over possible."""

    earned: Floats
    possible: Floats

    @property
    def values(self) -> Floats:
        return np.asarray(self.earned.sum(axis=1) / self.possible.sum(axis=1))

    def by(self, owner: Ints) -> "Marks":
        """The marks summed by owner, such as the member or the movie of each rating."""
        earned, possible = ([total(owner, 0, row) for row in rows] for rows in (self.earned, self.possible))
        return Marks(np.array(earned), np.array(possible))


def weights(scores: Floats, group: Ints, fold: Ints) -> Floats:
    """How much each scored tag (a column) counts in each of METRICS (a row)."""
    in_group = chance_of_top(scores, group, TOP_N)
    # overall-top-25% is taken within each fold, as two folds' models need not share a scale.
    in_fold = chance_of_top(scores, fold, TOP_SHARE * total(fold, 0)[fold])
    return np.array([in_group / total(group, 0, in_group)[group], in_fold, np.ones(len(scores))])


def successes(valuable: Flags, verdicts: Flags) -> Flags:
    """Whether each rating (a column) is a success by each of METRICS (a row)."""
    return np.array([valuable, valuable, verdicts == valuable])


def item_top_n(scores: Floats, labels: Floats, group: Ints) -> Floats:
    """For each group 0, 1, ..., the mean label of its three best-scored rows."""
    chance = chance_of_top(scores, group, TOP_N)
    return total(group, 0, chance * labels) / total(group, 0, chance)


def chance_of_top(scores: Floats, group: Ints, places: float | Floats) -> Floats:
    """Each row's chance of being among its group's first `places`, were ties broken at random."""
    ahead, tied = _standing(scores, group)
    return np.clip((places - ahead) / tied, 0, 1)


def roc_areas(scores: Floats, valuable: Flags, contest: Ints, movie: Ints) -> Floats:
    """For each movie with both verdicts, how often a valuable label outscores another in its contest."""
    ahead, tied = _standing(scores, contest)
    size, good = total(contest, 0)[contest], total(contest, 0, valuable)[contest]
    # Mann-Whitney: the rows that a valuable one beats, less its share of wins over other valuable ones.
    wins = total(movie, 0, valuable * (size - ahead - (tied + 1) / 2 - (good - 1) / 2))
    duels = total(movie, 0, valuable * (size - good))
    return wins[duels > 0] / duels[duels > 0]


def _standing(scores: Floats, group: Ints) -> tuple[Ints, Ints]:
    """For each row, how many of its group score higher, and how many the same, itself included."""
    levels, level = np.unique(-rounded(scores), return_inverse=True)
    floor = group * len(levels)
    places, place, tied = np.unique(floor + level, return_inverse=True, return_counts=True)
    before = np.cumsum(tied) - tied
    return before[place] - before[np.searchsorted(places, floor)], tied[place]
