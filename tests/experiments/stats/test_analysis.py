import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests

from experiments import stats
from experiments.stats import Design, Phase, Thumbs, analyse
from experiments.stats.estimates import holm, running_test, small_running_test, t_test, two_proportion_test
from tests.experiments.stats.studies import design, drawn, tallied

SIX_MEMBERS = tallied(
    [(8, 10), (9, 10)],
    [(1, 5), (2, 5)],
    [(0, 2), (1, 3)],
    [(3, 4), (4, 4)],
    [(2, 9), (3, 8)],
    [(1, 1), (1, 2)],
)


def regression(up, columns, member):
    return OLS(up * 1.0, columns).fit(cov_type="cluster-crv3", cov_kwds={"groups": member}, use_t=True)


def test_six_members_give_the_worked_values():
    result = analyse(SIX_MEMBERS, design())
    (contrast,) = result.contrasts
    assert [(arm.ups, arm.thumbs, arm.raters) for arm in result.arms] == [(15, 31, 6), (20, 32, 6)]
    assert contrast.difference == approx(0.14112903, abs=1e-8)
    assert contrast.paper.se == approx(0.12401751, abs=1e-8)
    assert contrast.se == approx(0.04323956, abs=1e-8)
    assert contrast.headline.p_value == approx(0.02235, abs=1e-5)


def test_the_papers_first_contrast_has_its_p_value():
    test = two_proportion_test(ups_a=2636, thumbs_a=6277, ups_b=2644, thumbs_b=5996, alpha=0.05)
    assert test.p_value == approx(0.019, abs=5e-4)


def test_the_running_interval_has_the_worked_half_width():
    test = running_test(0.0, 0.33341, raters=6461, planned_raters=1000, alpha=0.05, contrasts=1)
    assert (test.low, test.high) == approx((-1.0618, 1.0618), abs=1e-4)


def test_the_running_interval_splits_alpha_over_the_contrasts():
    result = analyse(drawn([0.4, 0.4, 0.4]), design(3, Phase.RUNNING))
    first = result.contrasts[0]
    alone = running_test(
        first.difference, first.se, raters=result.raters, planned_raters=200, alpha=0.05 / 3, contrasts=1
    )
    assert first.running.high == approx(alone.high)


@pytest.mark.parametrize(("raters", "shown"), [(29, False), (30, True)])
def test_running_intervals_need_thirty_raters(raters, shown):
    thumbs = tallied(*([(i % 2, 3), (i % 3, 3)] for i in range(raters)))
    result = analyse(thumbs, design(phase=Phase.RUNNING))
    assert (result.contrasts[0].headline is not None) == (result.arms[0].low is not None) == shown


@pytest.mark.parametrize("phase", ["running", "stopped"])
def test_only_a_study_that_ran_to_its_end_gets_the_narrower_intervals(phase):
    early, final = (analyse(drawn([0.4, 0.5]), design(phase=p)) for p in (phase, Phase.FINISHED))
    assert early.contrasts[0].headline == early.contrasts[0].running
    assert final.contrasts[0].headline == final.contrasts[0].holm
    assert early.contrasts[0].headline.low < final.contrasts[0].headline.low
    assert early.arms[0].low < final.arms[0].low


@pytest.mark.parametrize("arms", [2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_statsmodels_agrees_even_where_members_have_no_thumb_in_a_contrast(arms, seed):
    thumbs = drawn(np.linspace(0.4, 0.6, arms), raters=80, size=400, seed=seed)
    assert (thumbs.by_arm_and_rater(arms)[1][:2].sum(axis=0) == 0).any() == (arms > 2)
    fit = regression(thumbs.up, np.eye(arms)[thumbs.arm], thumbs.rater)
    contrasts = analyse(thumbs, design(arms)).contrasts
    assert len(contrasts) == arms * (arms - 1) / 2
    for contrast in contrasts:
        theirs, ours = fit.t_test(np.eye(arms)[contrast.b] - np.eye(arms)[contrast.a]), contrast.jackknife
        assert (ours.value, ours.se) == approx((theirs.effect.item(), theirs.sd.item()), abs=1e-10)
        assert (ours.low, ours.high, ours.p_value) == approx((*theirs.conf_int()[0], theirs.pvalue.item()))


def test_statsmodels_agrees_on_each_arms_interval():
    thumbs = drawn([0.4, 0.5], raters=60, size=300)
    for arm in analyse(thumbs, design()).arms:
        own = thumbs.take(thumbs.arm == arm.arm)
        assert (arm.low, arm.high) == approx(regression(own.up, np.ones(len(own)), own.rater).conf_int()[0])


def test_holm_matches_statsmodels_and_every_interval_agrees_with_its_p_value():
    for values in np.random.default_rng(0).normal(2.3, 0.6, (200, 4)):
        tests = [t_test(value, 1.0, raters=50, alpha=0.05) for value in values]
        adjusted = holm(tests, raters=50, alpha=0.05)
        running = [
            running_test(1.5 * v, 1.0, raters=50, planned_raters=90, alpha=0.05, contrasts=3) for v in values
        ]
        assert all(test.significant == (test.p_value < 0.05) for test in [*tests, *adjusted, *running])
        ranked = np.sort([test.p_value for test in tests])
        assert sorted(test.p_value for test in adjusted) == approx(
            np.maximum.accumulate(ranked * [4, 3, 2, 1]).clip(max=1)
        )
    assert [test.p_value for test in adjusted] == approx(
        multipletests([t.p_value for t in tests], method="holm")[1]
    )


CROWD = [[(i % 3, 4)] for i in range(60)]


@pytest.mark.parametrize(
    "members",
    [
        pytest.param([], id="no rater"),
        pytest.param([[(1, 50), (49, 50)]], id="one rater"),
        pytest.param(CROWD, id="an empty arm"),
        pytest.param([*CROWD, [(0, 0), (90, 99)]], id="an arm of one member"),
        pytest.param([*CROWD, [(0, 0), (1, 1)], [(0, 0), (1, 1)]], id="an arm of two thumbs up"),
        pytest.param([*CROWD, [(0, 0), (9, 10)], [(0, 0), (8, 9)]], id="an arm of two fans"),
        pytest.param([[(0, 3), (3, 3)]] * 40, id="all down against all up"),
        pytest.param([[(1, 3), (7, 10)]] * 40, id="identical members"),
        pytest.param([[(i % 3, 10), (i % 3 + 3, 10)] for i in range(40)], id="identical differences"),
    ],
)
@pytest.mark.parametrize("phase", Phase)
def test_too_little_data_gives_no_test_and_no_winner(members, phase):
    result = analyse(tallied(*members), design(phase=phase))
    (contrast,) = result.contrasts
    assert {contrast.headline, contrast.jackknife, contrast.holm, contrast.running, contrast.paper} == {None}
    assert "not enough data" in stats.verdict(result, ["a", "b"]).sentence


def test_an_empty_arm_leaves_the_others_comparable_but_still_counts_for_holm():
    first, *rest = analyse(SIX_MEMBERS, design(3)).contrasts
    assert first.holm.p_value == approx(3 * first.jackknife.p_value)
    assert [contrast.difference for contrast in rest] == [None, None]


@given(
    st.lists(st.tuples(*(st.integers(0, top) for top in (5, 2, 1, 3))), max_size=40), st.sampled_from(Phase)
)
@pytest.mark.filterwarnings("error")
def test_no_view_of_any_small_study_raises_or_holds_a_nan(rows, phase):
    member, arm, up, other = np.array(rows, dtype=int).reshape(-1, 4).T.tolist()
    thumbs, planned = Thumbs(member=member, arm=arm, up=up), design(3, phase)
    whole = analyse(thumbs, planned)
    results = [
        whole,
        stats.verdict(whole, "abc"),
        analyse(stats.first_per_tag(thumbs, tag=other, time=other), planned),
        *stats.by_density(thumbs, other, planned).values(),
        *stats.by_group(thumbs, other, planned).values(),
        stats.density_interaction(thumbs, other, planned),
        stats.recent_traffic(member=member, movie=other, up=up, days=7),
    ]
    assert json.dumps([asdict(result) for result in results if result], allow_nan=False)


@pytest.mark.parametrize("rename", [lambda i: f"rater-{i}", lambda i: -i, lambda i: i * 10**12])
def test_the_result_depends_on_neither_row_order_nor_the_kind_of_id(rename):
    member = [rename(i) for i in SIX_MEMBERS.rater[::-1].tolist()]
    thumbs = Thumbs(member=member, arm=SIX_MEMBERS.arm[::-1], up=SIX_MEMBERS.up[::-1])
    assert analyse(thumbs, design()).contrasts[0].se == approx(0.04323956, abs=1e-8)


@pytest.mark.parametrize(
    ("arm", "up", "message"),
    [([0], [1, 0], "'arm' needs"), ([0, 1], [1, -1], "'up' must"), ([0, 2], [1, 0], "between 0 and 1")],
)
def test_columns_that_make_no_sense_are_refused(arm, up, message):
    with pytest.raises(ValueError, match=message):
        analyse(Thumbs(member=[1, 2], arm=arm, up=up), design())


@pytest.mark.parametrize("fault", [{"arms": 1}, {"planned_raters": 0}, {"alpha": 5}, {"phase": "paused"}])
def test_an_impossible_design_is_refused(fault):
    with pytest.raises(ValueError, match=r"A study needs|not a valid Phase"):
        Design(**{"arms": 2, "planned_raters": 10, "phase": Phase.RUNNING} | fault)


def test_a_small_panels_always_valid_interval_is_wider_and_tends_to_the_large_ones():
    def both(raters, value=1.0):
        given = {"raters": raters, "planned_raters": raters, "alpha": 0.05, "contrasts": 3}
        return [test(value, 1, **given) for test in (small_running_test, running_test)]

    (few, usual), (many, limit) = both(30), both(100_000)
    assert few.high > usual.high and many.high == pytest.approx(limit.high, abs=1e-3)
    assert both(30, few.high - 1)[0].p_value == pytest.approx(0.05)
    assert both(2) == [None, None]
