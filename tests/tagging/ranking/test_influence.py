"""No person's labels weigh much, and a few people's put no model live."""

import random
from dataclasses import replace

import numpy as np
import pytest

from tagging.ranking import PAPER, Community, fit_priors, train
from tagging.ranking.events.combinations import total
from tagging.ranking.learning.influence import capped, comparison_weights, count_people, share_of_movie
from tagging.ranking.learning.labels import gather_answers
from tagging.ranking.learning.training import held_out

RANKER = "all-implicit"


@pytest.fixture(scope="module")
def site(simulated):
    return Community(simulated.applications)


@pytest.fixture(scope="module")
def pairs(simulated):
    return sorted({(movie, tag) for _, movie, tag, _ in simulated.applications})


def coin_tosses(pairs, member="heavy"):
    rng = random.Random(0)
    return [(member, *pair, rng.random() < 0.5, 3e6 + second) for second, pair in enumerate(pairs)]


@pytest.mark.parametrize(("people", "accepted"), [(1, False), (19, False), (20, True)])
def test_a_model_goes_live_only_on_the_labels_of_twenty_people(simulated, site, people, accepted):
    ratings = [(user % people, *rest) for user, *rest in simulated.ratings]
    starter = site.starter(RANKER)
    poor = replace(starter, weights=tuple(-weight for weight in starter.weights))
    result = train(RANKER, site, ratings, live=poor)
    assert result.model.trained and result.accepted == accepted
    assert (f"it learned from {people}." in result.reason) != accepted


def test_a_model_that_could_not_be_checked_is_refused(simulated, site):
    held = {movie for movie, out in zip(site.items, held_out(site), strict=True) if out}
    without = [rating for rating in simulated.ratings if rating[1] not in held]
    by_one = [("one", *rating[1:]) for rating in simulated.ratings if rating[1] in held]
    for ratings in (without, without + by_one):
        result = train(RANKER, site, ratings)
        assert result.model.trained and not result.accepted and "could not be checked" in result.reason


def test_thirty_members_with_a_thumb_each_do_not_carry_a_heavy_one(simulated, pairs):
    light = [(number, *pairs[number * 15], number % 2 == 0, 4e6) for number in range(30)]
    result = train(RANKER, Community(simulated.applications, coin_tosses(pairs[:480]) + light), [])
    assert not result.model.trained and "of the 200 labels" in result.reason


def test_a_heavy_member_among_many_moves_neither_the_model_nor_its_check(simulated, site, pairs):
    applications = site.evidence(*zip(*pairs, strict=True)).item_apps
    contrary = [("heavy", *pair, 1 if n > 1 else 5) for pair, n in zip(pairs, applications, strict=True)]
    alone, joined = (train(RANKER, site, simulated.ratings + more) for more in ([], contrary))
    # Without the cap, this weight falls by 2.7 and the starter's score by 0.25.
    column = alone.model.features.index("num-item-apps")
    assert joined.model.weights[column] == pytest.approx(alone.model.weights[column], abs=0.6)
    assert joined.live_validation == pytest.approx(alone.live_validation, abs=0.03)
    assert "labels were dropped" in joined.reason


@pytest.mark.parametrize("weigh", [comparison_weights, share_of_movie])
def test_the_only_member_who_dislikes_tags_does_not_decide_every_comparison(simulated, site, weigh):
    liked = [(user, movie, tag, 5) for user, movie, tag, _ in simulated.ratings]
    one_a_movie = {movie: ("heavy", movie, tag, 1) for _, movie, tag, _ in simulated.ratings}
    labels = gather_answers(site, liked + list(one_a_movie.values()))
    assert total(labels.user, 0, weigh(labels)).max() == pytest.approx(weigh(labels).sum() / 2)
    assert count_people(labels[capped(labels, np.arange(len(labels)), weigh)]) < 10


def test_one_members_thumbs_do_not_refit_the_priors(simulated, pairs):
    def priors(thumbs):
        return fit_priors(Community(simulated.applications, thumbs))

    all_up = [("heavy", *pair, True) for pair in pairs]
    assert priors(all_up).tag == PAPER.tag and priors(all_up).user_tag == PAPER.user_tag
    assert priors(simulated.thumbs + all_up).tag.mean == pytest.approx(
        priors(simulated.thumbs).tag.mean, abs=0.03
    )
