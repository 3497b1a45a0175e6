from math import exp

import pytest

from experiments.stats import sample_ratio


@pytest.mark.parametrize(
    ("pairs", "weights", "alarm"),
    [
        ((500, 500, 0), (1, 1, 1), True),
        ((500, 500, 0), (1, 1, 0), False),
        ((500, 500, 1), (1, 1, 0), True),
        ((905, 95), (9, 1), False),
        ((905, 95), (1, 1), True),
        ((545, 455), (1, 1), False),
        ((560, 440), (1, 1), True),
        ((7, 0, 0), (1, 1, 1), False),
        ((1, 5), (1, 99), False),
        ((50, 50), (1, 99), True),
    ],
)
def test_the_alarm_sounds_only_for_counts_that_the_weights_cannot_explain(pairs, weights, alarm):
    assert sample_ratio(pairs, weights).alarm is alarm


def test_the_p_value_is_that_of_chi_square():
    result = sample_ratio((110, 100, 90), (1, 1, 1))
    assert (*result.expected, result.p_value) == pytest.approx((100, 100, 100, exp(-1)))


def test_no_exposures_give_no_test():
    assert sample_ratio((0, 0), (1, 1)) is None


@pytest.mark.parametrize(("pairs", "weights"), [((1,), (1, 1)), ((1, 1), (0, 0)), ((1, -1), (1, 1))])
def test_counts_and_weights_that_do_not_fit_are_refused(pairs, weights):
    with pytest.raises(ValueError, match="each arm"):
        sample_ratio(pairs, weights)
