import json
import random
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tagging.ranking import Community, NotEnoughLabelsError, Ranker, evaluate
from tagging.ranking.evaluation.folds import Folds, ordered_labels
from tagging.ranking.evaluation.run import PAPER_FEATURES
from tagging.ranking.metrics import Marks, item_top_n, roc_areas, successes, weights


def test_ties_count_at_their_mean_over_every_order():
    scores, labels = np.array([2.0, 1, 1, 1, 0]), np.array([0.0, 1, 0, 0.5, 1])
    tops = [labels[sorted(rows, key=lambda i: -scores[i])[:3]].mean() for rows in permutations(range(5))]
    assert item_top_n(scores, labels, np.zeros(5, dtype=int)) == pytest.approx([np.mean(tops)])


def test_the_three_metrics_give_values_worked_by_arithmetic():
    scores, labels = np.array([8.0, 7, 6, 5, 4, 3, 2, 1]), np.array([1.0, 0, 1, 1, 0, 0, 1, 1])
    possible = weights(scores, np.repeat([0, 1], 4), np.zeros(8, dtype=int))
    marks = Marks(possible * successes(labels > 0, scores > 4.5), possible)
    assert marks.values == pytest.approx([(2 / 3 + 1 / 3) / 2, 1 / 2, 5 / 8])


def test_roc_areas_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores, valuable, movie = rng.integers(4, size=90) / 1.0, rng.random(90) < 0.4, rng.integers(3, size=90)
    expected = [roc_auc_score(valuable[movie == m], scores[movie == m]) for m in range(3)]
    assert roc_areas(scores, valuable, movie, movie) == pytest.approx(expected)


@pytest.mark.parametrize(("group", "unit"), [("member-movie", "user"), ("movie", "item")])
def test_no_member_or_pooled_movie_spans_two_folds(simulated, group, unit):
    labels = ordered_labels(simulated.community, simulated.ratings)
    fold, units = Folds(labels, simulated.community, group, 4).split(0), getattr(labels, unit)
    assert len(set(zip(units, fold, strict=True))) == len(set(units))
    assert set(fold) == set(range(5))


@pytest.mark.slow
def test_a_full_evaluation_reports_everything_as_plain_json(simulated):
    steps = []
    names = ["random", "tag-share", "global-avg", "user-avg"]
    found = evaluate(
        simulated.community,
        iter(simulated.ratings),
        rankers=names,
        shuffles=1,
        progress=lambda *s: steps.append(s),
    )
    report = json.loads(json.dumps(found.to_json(), allow_nan=False))
    rankers = report["rankers"]
    assert list(rankers) == [*names, "num-item-apps"]
    assert rankers["tag-share"]["gain"] == {"value": 0, "low": 0, "high": 0}
    assert rankers["random"]["gain"]["high"] < 0 < rankers["global-avg"]["gain"]["low"]
    assert rankers["global-avg"]["shared_loss"]["value"] == 0 < rankers["num-item-apps"]["shared_loss"]["low"]
    assert all(row["pearson"] > 0.5 for row in report["agreement"])
    assert "wording" not in report["features"]
    assert 0 == report["features"]["user-rating"]["coverage"] < report["features"]["user-avg"]["coverage"] < 1
    assert len(report["features"]["num-users"]["top_tags"]) == 5
    assert report["forward_selection"][0]["item_top_n"] > rankers["num-item-apps"]["item_top_n"]
    assert steps == sorted(steps) and steps[-1][0] == 1


@pytest.mark.slow
def test_shuffled_labels_fall_to_chance(simulated):
    stars = [rating[3] for rating in simulated.ratings]
    random.Random(0).shuffle(stars)
    shuffled = [(*rating[:3], star) for rating, star in zip(simulated.ratings, stars, strict=True)]
    names = ["random", "all-implicit-explicit", "extended"]
    real, fake = (
        evaluate(
            simulated.community, ratings, rankers=names, shuffles=1, details=False, kinds=["survey"]
        ).rankers
        for ratings in (simulated.ratings, shuffled)
    )
    for name in names[1:]:
        assert real[name].item_top_n > real["random"].item_top_n + 0.15
        assert fake[name].item_top_n == pytest.approx(fake["random"].item_top_n, abs=0.035)


def test_a_ranker_without_data_is_reported_and_not_scored(simulated):
    names = ["num-searches", "reputation", "all-explicit"]
    found = evaluate(Community(simulated.applications), simulated.ratings, rankers=names, details=False)
    assert [(found.rankers[n].status, found.rankers[n].item_top_n) for n in names] == [("no data", None)] * 3
    assert "searches" in found.rankers["num-searches"].note
    assert found.agreement[0].pearson is None


def test_too_few_labels_or_groups_get_advice(simulated):
    site = Community(simulated.applications)
    with pytest.raises(NotEnoughLabelsError, match=r"there were 0\. Please collect"):
        evaluate(site, [])
    lone = [(n, *rating[1:]) for n, rating in enumerate(simulated.ratings)]
    with pytest.raises(NotEnoughLabelsError, match=r"--group movie, which gives \d+ groups"):
        evaluate(site, lone)


@pytest.mark.slow
def test_auto_pools_raters_only_if_it_must_and_selection_keeps_to_the_features_given(simulated):
    site, asked = Community(simulated.applications), {"group": "auto", "rankers": [], "shuffles": 1}
    assert evaluate(site, simulated.ratings, details=False, **asked).group == "member-movie"
    alone = [("me", *rating[1:]) for rating in simulated.ratings]
    found = evaluate(site, alone, select_from=PAPER_FEATURES, **asked)
    assert found.group == "movie" and len(PAPER_FEATURES) == 17
    assert found.forward_selection and {step.feature for step in found.forward_selection} < {*PAPER_FEATURES}


@pytest.mark.parametrize("group", ["member-movie", "movie"])
def test_the_result_ignores_member_numbers_the_order_of_import_and_answers_about_other_tags(simulated, group):
    def result(applications, ratings):
        asked = {"group": group, "rankers": ["all-implicit"], "shuffles": 1, "details": False}
        found = evaluate(Community(applications), ratings, **asked).rankers["all-implicit"]
        return [end for each in (*found.metrics.values(), found.gain) for end in vars(each).values()]

    def another_copy(rows):
        return random.Random(0).sample([(f"no. {-user}", *rest) for user, *rest in rows], len(rows))

    ratings = list({rating[:3]: rating for rating in simulated.ratings}.values())
    unapplied = [(999 + n, n, "never applied", 5) for n in range(50)]
    assert result(another_copy(simulated.applications), another_copy(unapplied + ratings)) == pytest.approx(
        result(simulated.applications, ratings), abs=1e-6
    )


@dataclass(frozen=True)
class FromElsewhere(Ranker):
    """Scores by the tag's users, and gives tags with one user a score of its own."""

    rare: float
    features = ()

    def score(self, evidence, priors, model=None):
        return np.where(evidence.tag_users > 1, 1e6 * evidence.tag_users**3, self.rare)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rare", [0, np.finfo(float).min, -np.inf])
def test_a_ranker_from_elsewhere_is_judged_by_its_order_alone(simulated, rare):
    rankers = [FromElsewhere("mine", "", rare), "num-users"]
    found = evaluate(simulated.community, simulated.ratings, rankers=rankers, shuffles=1, details=False)
    assert found.rankers["mine"] == found.rankers["num-users"]


def test_a_ranker_that_gives_no_number_is_named(simulated):
    with pytest.raises(ValueError, match="mine must give one number"):
        evaluate(simulated.community, simulated.ratings, rankers=[FromElsewhere("mine", "", np.nan)])
