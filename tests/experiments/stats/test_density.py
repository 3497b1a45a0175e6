from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.regression.linear_model import OLS

from experiments.stats import Bin, Thumbs, by_density, density_bins, density_interaction
from tests.experiments.stats.studies import design, drawn


def test_bins_hold_equal_numbers_of_thumbs():
    assert [str(edge) for edge in density_bins(range(1, 101))] == ["1–25", "26–50", "51–75", "76–100"]


def test_a_large_tie_takes_one_bin_and_the_rest_share_the_others():
    assert density_bins([1] * 90 + [2, 3, 4, 5, 6, 9]) == (Bin(1, 1), Bin(2, 3), Bin(4, 5), Bin(6, 9))


def test_few_densities_give_fewer_bins():
    assert density_bins([7, 7, 3]) == (Bin(3, 6), Bin(7, 7))
    assert density_bins([]) == ()


def test_zero_bins_are_refused():
    with pytest.raises(ValueError, match="one bin"):
        density_bins([1, 2], 0)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=8), st.integers(1, 5))
def test_no_other_cut_between_ties_is_more_even(counts, bins):
    edges = density_bins(np.repeat(range(len(counts)), counts), bins)
    sizes = [sum(counts[edge.low : edge.high + 1]) for edge in edges]
    assert (len(sizes), sum(sizes)) == (min(bins, len(counts)), sum(counts))
    assert sum(size**2 for size in sizes) == min(
        sum(sum(counts[start:end]) ** 2 for start, end in pairwise([0, *cuts, len(counts)]))
        for cuts in combinations(range(1, len(counts)), len(sizes) - 1)
    )


def test_arms_share_the_bins_and_one_missing_from_a_bin_has_no_precision_there():
    thumbs = Thumbs(member=[1, 2, 1, 2], arm=[0, 0, 0, 1], up=[1, 0, 1, 0])
    result = by_density(thumbs, [1, 2, 8, 9], design(), bins=2)
    assert {edge: [arm.value for arm in part.arms] for edge, part in result.items()} == {
        Bin(1, 7): [0.5, None],
        Bin(8, 9): [1.0, 0.0],
    }


def test_the_interaction_is_the_wald_test_of_statsmodels_on_the_effective_raters():
    thumbs = drawn([0.4, 0.5, 0.6], raters=100, size=900)
    density = np.arange(900) % 3
    arms, bins = np.eye(3)[thumbs.arm], np.eye(3)[density][:, 1:]
    columns = np.column_stack([arms, bins, bins * arms[:, [1]], bins * arms[:, [2]]])
    fit = OLS(thumbs.up * 1.0, columns).fit(cov_type="cluster-crv3", cov_kwds={"groups": thumbs.rater})
    wald = fit.wald_test(np.eye(9)[5:], use_f=False, scalar=True).statistic
    raters = 900**2 / (np.bincount(thumbs.rater) ** 2).sum()
    test = density_interaction(thumbs, density, design(3))
    assert test.df == pytest.approx((4, raters - 4))
    assert test.f == pytest.approx(wald * (raters - 4) / (4 * (raters - 1)))


@pytest.mark.parametrize(("only_when_dense", "found"), [(True, True), (False, False)])
def test_a_gain_that_depends_on_density_is_told_from_one_that_does_not(only_when_dense, found):
    rng = np.random.default_rng(0)
    member, arm, density = (rng.integers(top, size=8000) for top in (200, 2, 100))
    gain = 0.2 * arm * (density > 50 if only_when_dense else 1)
    thumbs = Thumbs(member=member, arm=arm, up=rng.random(8000) < 0.3 + density / 500 + gain)
    assert (density_interaction(thumbs, density, design()).p_value < 0.01) == found


def test_one_bin_or_an_empty_cell_gives_no_interaction_test():
    thumbs = drawn([0.4, 0.5])
    assert density_interaction(thumbs, np.ones(len(thumbs)), design()) is None
    assert density_interaction(thumbs, thumbs.arm, design()) is None
