"""Error rates over seeded, simulated studies of the paper's size."""

from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from benchmarks.studies import browsing as calibration
from experiments import stats

pytestmark = pytest.mark.slow


def test_the_simulated_raters_have_the_papers_skew():
    study = calibration.simulate(0)
    counts = np.bincount(study.thumbs.rater)
    assert (len(counts), (counts > 1000).sum(), (counts <= 5).sum()) == (592, 2, 366)
    assert counts.sum() == pytest.approx(18_271, abs=10)
    assert np.bincount(study.movie).max() == 5


def test_the_sweep_of_daily_looks_sees_what_the_dashboard_would():
    study, running = (
        calibration.simulate(1, gain=0.12),
        replace(calibration.DESIGN, phase=stats.Phase.RUNNING),
    )
    looks = [stats.analyse(study.thumbs.take(study.day <= day), running) for day in range(calibration.DAYS)]
    seen = [[bool(c.headline and c.headline.significant) for c in look.contrasts] for look in looks]
    assert 0 < np.mean(seen) < 2 / 3
    assert calibration.daily_alarms(study)["running"].T.tolist() == seen


def test_identical_arms_raise_few_false_alarms_where_the_papers_test_raises_many():
    with threadpool_limits(1):
        rates = calibration.false_alarms(1000)
    assert all(0.03 <= rate <= 0.07 for rate in [*rates["jackknife"], *rates["Holm, any contrast"]])
    assert rates["running interval, daily looks, any contrast"] <= 0.05
    assert min(rates["paper's test"]) > 0.12


def test_a_seven_point_gain_is_covered_and_found_as_the_planner_expects():
    rates = calibration.planted_gain(1000)
    assert 0.935 <= rates["jackknife covers"] <= 0.965
    assert min(rates["holm covers"], rates["running covers"]) >= 0.95
    assert min(rates["holm finds"], rates["running finds"]) >= 0.9
    assert np.mean(calibration.planned_thumbs(rates["running finds"])) == pytest.approx(18_271, rel=0.1)


def test_assumed_traffic_defaults_to_what_the_simulated_raters_give():
    studies = (calibration.simulate(seed) for seed in range(200))
    seen = [
        stats.recent_traffic(member=s.thumbs.rater, movie=s.movie, up=s.thumbs.up, days=92) for s in studies
    ]
    assumed = stats.assumed_traffic(raters_per_week=45, thumbs_per_rater=31)
    for name in ("precision", "design_effect", "member_effect"):
        assert np.mean([getattr(t, name) for t in seen]) == pytest.approx(getattr(assumed, name), rel=0.02)
