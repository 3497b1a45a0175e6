"""Finds raters whose thumbs follow the arm far more than others' do, as if to promote one ranker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from experiments.stats.thumbs import Floats, Integers, Thumbs

# Fewer movies can't split beyond chance, and testing them would weaken the other raters' tests.
MIN_MOVIES = 8
# From 0 for a split like the other raters' to 1 for a perfect one.
MIN_STRENGTH = 0.6
FALSE_DISCOVERY_RATE = 0.05
# Other raters are the yardstick only if they surely prefer an arm, since their noise would hide accounts.
PREFERENCE_LEVEL = 0.01


@dataclass(frozen=True)
class Split:
    """`rater` is a rank among the members' sorted ids. They `favour` the arm, or else oppose it."""

    rater: int
    arm: int
    favours: bool


def split_raters(thumbs: Thumbs, *, movie: ArrayLike, weights: Sequence[float]) -> list[Split]:
    """Test each rater for and against each arm, with Benjamini and Hochberg's correction.

    A movie is liked if the rater gave it more ups than downs, and disliked if fewer. The score for an arm is
    their liked movies in it less their disliked ones. Honest raters like more of a better arm's movies, so
    chance alone is no yardstick. The score's distribution is worked out as if the rater's liked and disliked
    movies fell among the arms like those of the raters who thumbed too few to be tested.
    """
    from scipy.stats import false_discovery_control

    liked, disliked = _movies_by_rater_and_arm(thumbs, movie, len(weights))
    is_tested = (liked + disliked).sum(axis=1) >= MIN_MOVIES
    if not len(tested := np.flatnonzero(is_tested)):
        return []
    of_liked, of_disliked = _usual_shares(liked[~is_tested], disliked[~is_tested], weights)
    liked, disliked = liked[tested], disliked[tested]
    tests = [_test(disliked, liked, of_disliked, of_liked), _test(liked, disliked, of_liked, of_disliked)]
    p_value, strength = np.concatenate(tests, axis=2)  # raters by (against each arm, then for each arm)
    adjusted = false_discovery_control(p_value, axis=None).reshape(p_value.shape)
    found = (adjusted < FALSE_DISCOVERY_RATE) & (strength >= MIN_STRENGTH)
    # With two arms, opposing one is favouring the other, and the later column says it that way.
    clearest = np.where(found, p_value.round(15), np.inf)[:, ::-1].argmin(axis=1)
    favours, arm = np.divmod(p_value.shape[1] - 1 - clearest, len(weights))
    return [Split(int(tested[i]), int(arm[i]), bool(favours[i])) for i in np.flatnonzero(found.any(axis=1))]


def _movies_by_rater_and_arm(thumbs: Thumbs, movie: ArrayLike, arms: int) -> tuple[Integers, Integers]:
    pair, pairs = thumbs.per_member("movie", movie)
    net = np.bincount(pair, weights=np.where(thumbs.up, 1, -1), minlength=pairs)
    cell = np.zeros(pairs, dtype=np.int64)
    cell[pair] = thumbs.rater * arms + thumbs.arm
    liked, disliked = (np.bincount(cell[rows], minlength=thumbs.raters * arms) for rows in (net > 0, net < 0))
    return liked.reshape(-1, arms), disliked.reshape(-1, arms)


def _usual_shares(liked: Integers, disliked: Integers, weights: Sequence[float]) -> Floats:
    """Each arm's share of these raters' liked movies, and in a second row of their disliked ones."""
    from scipy.stats import chi2_contingency

    table = 1 + np.array([liked.sum(axis=0), disliked.sum(axis=0)])
    if chi2_contingency(table).pvalue >= PREFERENCE_LEVEL:
        table = np.array([weights, weights])
    return np.asarray(table / table.sum(axis=1, keepdims=True))


def _test(plus: Integers, minus: Integers, plus_shares: Floats, minus_shares: Floats) -> Floats:
    """The p-value and strength of `plus - minus` in each cell of raters by arms, given the usual shares."""
    from scipy.stats import binom

    score, most, fewest = plus - minus, plus.sum(axis=1), minus.sum(axis=1)
    # Sum over every number of a rater's minus movies that could have fallen in the arm.
    rater = np.repeat(np.arange(len(score)), fewest + 1)
    starts = np.cumsum(fewest + 1) - (fewest + 1)
    fell = (np.arange(len(rater)) - starts[rater])[:, None]
    chances = binom.pmf(fell, fewest[rater, None], minus_shares)
    chances *= binom.sf(score[rater] + fell - 1, most[rater, None], plus_shares)
    expected = np.outer(most, plus_shares) - np.outer(fewest, minus_shares)
    strength = (score - expected) / (most[:, None] - expected)
    return np.array([np.add.reduceat(chances, starts).clip(0, 1), strength])
