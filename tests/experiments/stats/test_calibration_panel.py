"""A quick, seeded run of the panel's benchmark. Bounds on rates are three standard errors of 400 panels."""

import numpy as np
import pytest
from pytest import approx
from threadpoolctl import threadpool_limits

from benchmarks.studies import panel as simulated
from experiments import stats


@pytest.fixture(scope="module")
def rates():
    with threadpool_limits(1):
        return simulated.measure(simulated.SCENARIOS["Several at once"], 400)


def test_many_simulated_participants_reach_the_stated_truth():
    rng, scenario = np.random.default_rng(0), simulated.Scenario(participants=3000, taste=0.4, cant_tell=0.15)
    pool = simulated.with_gain(simulated.draw_pool(rng, scenario), scenario, 0.03)
    panel = simulated.draw_panel(rng, pool, scenario)
    design = stats.Design(arms=3, planned_raters=3000, phase=stats.Phase.FINISHED)
    analysis = stats.analyse(panel.thumbs(pool, panel.rows(pool)), design)
    assert [arm.value for arm in analysis.arms] == approx([0.5, 0.5, 0.53], abs=0.015)
    assert [contrast.difference for contrast in analysis.contrasts] == approx([0, 0.03, 0.03], abs=0.004)


@pytest.mark.slow
def test_a_panel_raises_few_false_alarms_and_covers_the_gain(rates):
    assert rates["false alarms"] == approx(0.05, abs=0.033)
    assert rates["covers"] == approx(0.95, abs=0.033)


def test_the_planner_is_right_when_told_the_noise(rates):
    assert rates["informed power"] == approx(0.8, abs=0.06)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["28 of 40 finish", "Strong disagreement"])
def test_the_default_plan_states_the_power_that_a_panel_has(name):
    with threadpool_limits(1):
        rates = simulated.measure(simulated.SCENARIOS[name], 400)
    assert rates["default power"] == approx(rates["stated power"], abs=0.075)


@pytest.mark.slow
def test_critics_who_drop_out_mislead_the_headline_and_not_the_verdict():
    with threadpool_limits(1):
        rates = simulated.measure(simulated.SCENARIOS["Critics of one arm drop out"], 400)
    assert rates["false alarms"] <= 0.065 < 0.1 < rates["headline alone"]


def test_participants_who_agree_need_under_a_fifth_of_the_answers_of_the_papers_design():
    with threadpool_limits(1):
        assert simulated.measure(simulated.Scenario(participants=12), 200)["times fewer answers"] >= 5
