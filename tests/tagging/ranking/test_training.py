from dataclasses import replace

import numpy as np
import pytest

from tagging.ranking import PAPER, RANKERS, Community, opposed_weights, train, train_all
from tagging.ranking.learning.svm import Problem
from tagging.ranking.learning.training import held_out

BOTH = "all-implicit-explicit"


def test_the_svm_finds_each_sign_and_drops_a_feature_whose_sign_is_forbidden():
    margins = np.random.default_rng(0).normal([0.5, -0.3, -0.3], size=(400, 3))
    problem = Problem(margins, np.ones(400), np.zeros(400), np.array([True, False, True]), [0, 1, 2])
    weights = problem.solve(0.1)
    assert np.sign(weights).tolist() == [1, -1, 0]


def test_training_finds_the_signal_in_simulated_labels(simulated, simulated_training):
    result = simulated_training[BOTH]
    assert result.model.trained and result.accepted
    assert result.validation > 0.62
    assert result.survey_labels > 2_000 and result.thumb_labels > 3_000
    assert train(BOTH, simulated.community, simulated.ratings) == result


def test_probabilities_are_calibrated(simulated):
    site = Community(simulated.applications)
    model = train("all-implicit", site, simulated.ratings).model
    _, items, tags, stars = zip(*simulated.ratings, strict=True)
    predicted = RANKERS["all-implicit"].value(site.evidence(items, tags), PAPER, model)
    for half in (predicted > np.median(predicted), predicted <= np.median(predicted)):
        assert predicted[half].mean() == pytest.approx((np.array(stars)[half] >= 3).mean(), abs=0.04)


def test_under_200_labels_the_model_is_the_starter(simulated):
    site = Community(simulated.applications)
    result = train("all-implicit", site, simulated.ratings[:199])
    assert result.model == site.starter("all-implicit") and not result.model.trained
    assert result.model.weights == (1, 1, -1, 1, -1, 1)
    assert "of the 200 labels" in result.reason
    assert site.starter("all-explicit").scale == (0.1,) * 6


def test_after_training_on_the_survey_alone_thumbs_still_move_tags(simulated):
    model = train(BOTH, Community(simulated.applications), simulated.ratings).model
    weights = dict(zip(model.features, model.weights, strict=True))
    assert model.trained and weights["user-avg"] == weights["reputation"] == 1 != weights["tag-share"]
    _, movie, tag, _ = simulated.applications[0]
    sites = [
        Community(simulated.applications, t)
        for t in ([("me", movie, tag, False)], [], [("me", movie, tag, True)])
    ]
    for viewer in ("me", None):
        down, plain, up = (dict(site.rank(movie, BOTH, viewer, model))[tag] for site in sites)
        assert down < plain < up


def test_the_held_out_fifth_is_never_trained_on(simulated):
    site = Community(simulated.applications)
    held = {item for item, out in zip(site.items, held_out(site), strict=True) if out}
    flipped = [(u, m, t, 6 - stars if m in held else stars) for u, m, t, stars in simulated.ratings]
    first, second = (train("all-implicit", site, ratings) for ratings in (simulated.ratings, flipped))
    assert 20 <= len(held) <= 40
    assert first.model == second.model
    assert first.validation == pytest.approx(1 - second.validation)


def test_the_check_refuses_a_model_that_is_worse_on_the_held_out_movies(simulated):
    site = Community(simulated.applications)
    held = {item for item, out in zip(site.items, held_out(site), strict=True) if out}
    live = train("all-implicit", site, simulated.ratings).model
    spoiled = [(u, m, t, stars if m in held else 6 - stars) for u, m, t, stars in simulated.ratings]
    result = train("all-implicit", site, spoiled, live=live)
    assert not result.accepted and result.reason.startswith("Refused")
    assert result.validation < result.live_validation - result.standard_error
    assert "num-item-apps" in opposed_weights(result.model)
    assert opposed_weights(site.starter("all-implicit")) == []
    assert train("all-implicit", site, simulated.ratings, live=live).accepted


@pytest.mark.parametrize("odd", ["all alike", "one movie"])
def test_labels_that_teach_nothing_leave_the_starter_or_the_live_model(simulated, odd):
    site = Community(simulated.applications)
    ratings = [(u, m, t, 5) for u, m, t, _ in simulated.ratings]
    if odd == "one movie":
        ratings = [(u, 0, tag, 1 + (u + len(tag)) % 5) for u in range(30) for tag, _ in site.rank(0)]
    results = train_all(site, ratings, {BOTH: replace(site.starter(BOTH), trained=True)})
    assert all(result.model == site.starter(name) for name, result in results.items())
    assert [name for name, result in results.items() if not result.accepted] == [BOTH]


def test_forward_selection_keeps_what_helps_and_drops_the_rest(simulated):
    model = train(
        "all-implicit", Community(simulated.applications), simulated.ratings, select_features=True
    ).model
    weights = dict(zip(model.features, model.weights, strict=True))
    assert weights["num-item-apps"] + weights["apps-per-item"] > 0 == weights["num-tag-words"]


def test_bad_requests_are_named(simulated):
    with pytest.raises(ValueError, match="no model to train"):
        train("num-apps", simulated.community, [])
    with pytest.raises(ValueError, match="1 to 5 stars"):
        train(BOTH, simulated.community, [(1, 1, "a", 7)])


def test_three_thumbs_that_reach_only_reputation_train_nothing(simulated):
    reasons = set()
    for first in range(0, 15, 3):
        site = Community(simulated.applications, simulated.thumbs[first : first + 3])
        result = train("all-explicit", site, simulated.ratings)
        assert result.model == site.starter("all-explicit") and not result.model.trained
        reasons.add(result.reason.split(".")[0])
    assert all(reason.endswith("data for its features") for reason in reasons)
