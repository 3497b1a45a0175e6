"""The evaluation's intervals, and the members that they need."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit

from benchmarks.studies import evaluation as survey_calibration
from tagging.ranking import RANKERS, NotEnoughLabelsError, evaluate
from tagging.ranking.evaluation.folds import Folds, ordered_labels
from tagging.ranking.evaluation.intervals import MIN_MEMBERS
from tagging.ranking.metrics import item_top_n


@pytest.fixture(scope="module")
def surveys():
    return survey_calibration.SimulatedSurveys()


def ratings_of(surveys, members, **design):
    return list(surveys.ratings(survey_calibration.Design("", members, **design), seed=0))


def quickly(community, ratings, **options):
    return evaluate(community, ratings, rankers=["num-users"], shuffles=1, details=False, **options)


def test_the_intervals_are_those_of_statsmodels_clustered_by_member(surveys):
    ratings = ratings_of(surveys, MIN_MEMBERS, uneven=True)
    folds = Folds(ordered_labels(surveys.community, ratings), surveys.community, "member-movie", 4)
    own, baseline = (
        item_top_n(folds.predict(RANKERS[name])[0].scores[folds.rows], folds.truth, folds.group)
        for name in ("num-users", "num-item-apps")
    )
    member = folds.labels.user[folds.rows][np.unique(folds.group, return_index=True)[1]]
    sizes = np.bincount(member)
    t = stats.t.ppf(0.975, sizes.sum() ** 2 / (sizes**2).sum() - 1)

    def mean_and_reach(per_group):
        fit = sm.OLS(per_group, np.ones(len(member))).fit(
            cov_type="cluster-crv3", cov_kwds={"groups": member}
        )
        return fit.params[0], np.array([-t, t]) * fit.bse[0]

    found = quickly(surveys.community, ratings)
    assert (found.intervals, found.members) == ("members", MIN_MEMBERS)
    gain, level = found.rankers["num-users"].gain, found.rankers["num-users"].metrics["item_top_n"]
    mean, reach = mean_and_reach(own - baseline)
    assert [gain.low, gain.high] == pytest.approx(mean + reach)
    mean, reach = mean_and_reach(own)
    assert [level.low, level.high] == pytest.approx(expit(logit(mean) + reach / (mean * (1 - mean))))


@pytest.mark.slow
def test_with_the_fewest_members_the_jackknife_covers_where_resampling_groups_does_not(surveys):
    covered = surveys.coverage(survey_calibration.Design("", MIN_MEMBERS), surveys=60)
    assert covered["jackknife"].min() >= 0.9
    assert covered["resampling groups"].mean() < 0.8


def test_pooled_intervals_allow_for_raters_who_rate_many_movies(surveys):
    ratings = ratings_of(surveys, MIN_MEMBERS)
    strangers = [rating._replace(user=(rating.user, rating.item)) for rating in ratings]
    real, independent = (quickly(surveys.community, each, group="movie") for each in (ratings, strangers))
    wide, narrow = (found.rankers["num-users"].metrics["item_top_n"] for found in (real, independent))
    assert real.intervals == "movies and members" and wide.value == narrow.value
    assert wide.high - wide.low > 1.25 * (narrow.high - narrow.low)


def test_too_few_members_are_refused_and_pooling_them_speaks_only_for_them(surveys):
    ratings = ratings_of(surveys, MIN_MEMBERS - 1)
    with pytest.raises(NotEnoughLabelsError, match=r"20 members.* from 19\..* pool raters") as refusal:
        quickly(surveys.community, ratings)
    assert refusal.value.pooling_helps and "--min-tags" not in str(refusal.value)
    assert quickly(surveys.community, ratings, group="movie").intervals == "movies"


@pytest.mark.parametrize(("kept", "min_tags"), [(100, 4), (None, 99)])
def test_a_refusal_offers_no_pooling_that_would_be_refused_too(surveys, kept, min_tags):
    with pytest.raises(NotEnoughLabelsError) as refusal:
        quickly(surveys.community, ratings_of(surveys, MIN_MEMBERS)[:kept], min_tags=min_tags)
    assert not refusal.value.pooling_helps and "pool" not in str(refusal.value)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("stars", [1, 5])
def test_unanimous_ratings_give_plain_numbers(surveys, stars):
    ratings = [rating._replace(stars=stars) for rating in ratings_of(surveys, MIN_MEMBERS)]
    top = quickly(surveys.community, ratings).rankers["num-users"].metrics["item_top_n"]
    assert top.low == top.value == top.high == (stars == 5)
