"""Thumbs are labels as well as features, so no answer may reach its own prediction."""

import random
from dataclasses import replace

import numpy as np
import pytest

from tagging.ranking import RANKERS, Community, evaluate, train
from tagging.ranking.evaluation.folds import Folds, ordered_labels
from tagging.ranking.evaluation.intervals import Jackknife
from tagging.ranking.events import sitewide
from tagging.ranking.learning.labels import KINDS, RaterFolds, gather_answers, with_evidence

PEOPLE = [f"participant {number}" for number in range(30)]


def panel(simulated, chance_of_yes, seed=0):
    """Each person judges the same six tags on 12 of 25 movies."""
    rng, site = random.Random(seed), Community(simulated.applications)
    pools = {movie: [tag for tag, _ in site.rank(movie, "random")[:6]] for movie in site.items}
    movies = [movie for movie, tags in pools.items() if len(tags) == 6][:25]
    return [
        (person, movie, tag, rng.random() < chance_of_yes(tag))
        for person in PEOPLE
        for movie in rng.sample(movies, 12)
        for tag in pools[movie]
    ]


def as_ratings(thumbs, suffix=""):
    return [(person + suffix, movie, tag, 5 if up else 1) for person, movie, tag, up in thumbs]


def labels_of(site, ratings=()):
    return with_evidence(site, gather_answers(site, ratings))


@pytest.mark.slow
@pytest.mark.parametrize("group", ["member-movie", "movie"])
@pytest.mark.parametrize("route", ["panel", "thumbs", "imported", "imported under other ids"])
def test_coin_tosses_give_no_ranker_a_gain(simulated, route, group):
    answers = panel(simulated, lambda tag: 0.5)
    ratings = as_ratings(answers, " again" * ("other" in route)) if "imported" in route else []
    found = evaluate(
        Community(simulated.applications, answers),
        ratings,
        group=group,
        panel=PEOPLE * (route == "panel"),
        shuffles=1,
        details=False,
    )
    assert found.labels == dict.fromkeys(KINDS, 0) | {"survey" if ratings else route: len(answers)}
    gains = {name: each.gain for name, each in found.rankers.items() if each.gain}
    assert RANKERS.keys() - gains.keys() <= {"num-searches", "num-search-users", "user-avg", "user-rating"}
    assert [name for name, gain in gains.items() if gain.low > 0 or abs(gain.value) > 0.04] == []


def test_one_panel_shows_that_thumbs_help_and_all_of_it_trains(simulated):
    answers = panel(simulated, lambda tag: 0.2 + 0.6 * (sum(tag.encode()) % 2))
    site, names = Community(simulated.applications, answers), ["global-app-avg", "user-avg", "all-explicit"]
    found = evaluate(site, [], rankers=names, panel=PEOPLE, shuffles=1, details=False).rankers
    assert all(found[name].gain.low > 0 for name in names)
    assert train("all-explicit", site, []).thumb_labels == len(answers)


def test_the_variance_doubles_only_where_the_labels_are_also_features(simulated):
    site = Community(simulated.applications, panel(simulated, lambda tag: 0.5))
    folds = Folds(labels_of(site), site, "member-movie", 4)
    thumbed, plain = (Jackknife(folds).measure(folds.predict(RANKERS[n])) for n in ("global-avg", "num-apps"))
    gains = (thumbed - plain, replace(thumbed, variance_factor=1) - plain)
    wide, narrow = (gain.intervals()["item_top_n"] for gain in gains)
    assert plain.variance_factor == 1
    assert wide.high - wide.low == pytest.approx(2**0.5 * (narrow.high - narrow.low))


def test_no_score_depends_on_the_thumbs_of_its_own_fold_of_raters(simulated, monkeypatch):
    monkeypatch.setattr(RaterFolds, "of", lambda self, user: user % 5 + 1)
    site = simulated.community
    thumbs = replace(site.thumbs, up=site.thumbs.up != (site.thumbs.user % 5 == 0))

    def scores(community):
        labels = labels_of(community)
        folds = Folds(labels, community, "movie", 1)
        found = [folds.predict(RANKERS[n], site.starter(n))[0].scores for n in ("concise", "all-explicit")]
        return np.array(found)[:, labels.rater_fold == 1]

    assert scores(site).size > 1_000
    np.testing.assert_equal(scores(site), scores(site.with_events(site.applications, thumbs, site.searches)))


def test_a_persons_thumbs_on_other_movies_are_evidence_and_their_rating_replaces_their_thumb():
    applications = [("author", movie, "a") for movie in (1, 2, 3)]
    thumbs = [("ann", 1, "a", True), ("ann", 2, "a", False), ("ann", 3, "a", False), ("author", 1, "a", True)]
    labels = labels_of(Community(applications, [*thumbs, ("ann", 1, "unused", True)]), [("ann", 1, "a", 4)])
    assert [KINDS[kind] for kind in labels.kind] == ["survey", "thumbs", "thumbs"]
    evidence = labels.evidence
    assert (evidence.user_ups.tolist(), evidence.user_thumbs.tolist()) == ([0, 1, 1], [2, 2, 2])
    assert evidence.item_thumbs.tolist() == [1, 0, 0] and not evidence.user_rating.any()


def test_ratings_that_copy_a_members_thumbs_are_theirs_unless_one_disagrees():
    thumbs = [("ann", movie, "a", movie > 3) for movie in range(8)]
    site, copy = Community([("author", movie, "a") for movie in range(8)], thumbs), as_ratings(thumbs, "?")
    assert len(gather_answers(site, copy)) == 8
    assert len(gather_answers(site, [*copy, ("ann?", 0, "a", 5)])) == 16


def test_leaving_out_thumbs_equals_never_having_them_and_recounts_no_applications(simulated, monkeypatch):
    site = simulated.community
    kept = site.counts.thumbs.user % 2 == 0
    fresh = site.with_events(site.applications, site.counts.thumbs[kept], site.searches).candidates()
    monkeypatch.setattr(sitewide, "coherence", None)
    np.testing.assert_equal(vars(site.with_only_thumbs(kept).candidates()), vars(fresh))


def test_the_labels_ignore_ids_and_order_and_many_thumbs_are_sampled(simulated, monkeypatch):
    answers = panel(simulated, lambda tag: 0.5)
    renamed = random.Random(0).sample([(person[::-1], *rest) for person, *rest in answers], len(answers))
    sites = [Community(simulated.applications, each) for each in (answers, renamed)]
    first, second = (ordered_labels(site, [], KINDS) for site in sites)
    for column in ("user", "rater_fold", "valuable"):
        np.testing.assert_equal(getattr(first, column), getattr(second, column))
    monkeypatch.setattr("tagging.ranking.evaluation.folds.MOST_THUMBS", 1_000)
    assert 500 < len(ordered_labels(sites[0], [], KINDS)) < 1_500
    assert len(ordered_labels(sites[0], [], KINDS, PEOPLE)) == len(answers)
