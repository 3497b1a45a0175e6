from itertools import product

import numpy as np
import pytest

from benchmarks.studies import browsing as calibration
from experiments import stats
from experiments.stats.splits import _test


def one_rater(arms, ups, weights, per_movie=1):
    arm, up = np.repeat(arms, per_movie), np.repeat(ups, per_movie)
    thumbs = stats.Thumbs(member=np.zeros(len(arm)), arm=arm, up=up)
    return stats.split_raters(thumbs, movie=np.arange(len(arm)) // per_movie, weights=weights)


@pytest.mark.parametrize(
    ("arms", "ups", "weights", "found"),
    [
        ([0, 1, 2] * 4, [0, 0, 1] * 4, [1, 1, 1], [(2, True)]),
        ([0, 1, 2] * 4, [0, 1, 1] * 4, [1, 1, 1], [(0, False)]),
        ([0, 1] * 6, [1, 0] * 6, [1, 1], [(0, True)]),
        ([1] * 12, [1] * 12, [1, 1], [(1, True)]),  # they thumb nothing in the other arm
        ([1] * 12, [1] * 12, [1, 9], []),
        ([0, 1, 2] * 40, [0] * 120, [1, 1, 1], []),
        ([], [], [1, 1], []),
    ],
)
def test_a_rater_is_named_with_the_arm_that_they_are_for_or_against(arms, ups, weights, found):
    assert [(split.arm, split.favours) for split in one_rater(arms, ups, weights)] == found


def test_many_thumbs_on_a_few_movies_are_one_mood_each():
    assert one_rater([0, 1, 2] * 2, [0, 0, 1] * 2, [1, 1, 1], per_movie=20) == []


def test_the_p_value_is_that_of_trying_every_assignment():
    signs, share = np.array([1, 1, 1, 1, -1, -1, -1]), np.array([0.3] * 4 + [0.2] * 3)
    draws = np.array(list(product([0, 1], repeat=len(signs))))
    chance = np.where(draws, share, 1 - share).prod(axis=1)
    p_value, _ = _test(np.array([[3, 1]]), np.array([[1, 2]]), np.array([0.3, 0.7]), np.array([0.2, 0.8]))
    assert p_value[0, 0] == pytest.approx(chance[draws @ signs >= 3 - 1].sum())


def test_honest_raters_are_seldom_named_because_one_arm_is_far_better():
    assert calibration.splits(20, gain=0.25)["an honest rater named"] <= 0.2


def test_eleven_planted_accounts_are_named_and_honest_raters_seldom_are():
    planted, honest = calibration.splits(20, movies=40), calibration.splits(100)
    assert planted["accounts named"] == 1 and planted["last arm wins"] > 0.5
    assert planted["wins with no alarm"] == 0 and honest["an honest rater named"] <= 0.05
