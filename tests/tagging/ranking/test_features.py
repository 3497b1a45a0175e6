import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tagging.ranking import PAPER, RANKERS, Community, Prior, Priors, fit_priors
from tagging.ranking.events import sitewide
from tagging.ranking.events.combinations import ranges
from tagging.ranking.features import FEATURES
from tagging.ranking.learning.refit import fit_prior
from tagging.ranking.ties import noise, order


def value(community, feature, item, tag, viewer=None):
    return FEATURES[feature].formula(community.evidence([item], [tag], [viewer]), PAPER)[0]


def test_tag_share_gives_the_worked_values():
    site = Community(
        (user, 1, tag) for user, tag in enumerate(["immigrants", "Immigrants", "NYC", "PG13", "R"])
    )
    assert value(site, "tag-share", 1, "immigrants") == pytest.approx(0.2465)
    assert value(site, "tag-share", 1, "r") == pytest.approx(0.1465)


def test_avg_fraction_gives_the_worked_value_over_appliers_only():
    site = Community(
        [(1, 1, "dog"), (1, 2, "dog"), (1, 2, "cat"), (1, 3, "cat"), (1, 4, "mouse"), (2, 1, "x")]
    )
    assert value(site, "avg-fraction-items-tagged", 1, "dog") == pytest.approx(0.2889, abs=5e-5)


def test_user_avg_gives_the_worked_value():
    site = Community([], [("ann", movie, "zombies", movie < 3) for movie in range(4)])
    assert value(site, "user-avg", 9, "zombies", "ann") == pytest.approx(0.6252, abs=5e-5)


ANN, BOB, NOBODY = 2.27 / 3.23, 0.27 / 2.23, 0.27 / 1.23
LIKING = (ANN + BOB) / 2
REPUTATION = ((LIKING + NOBODY) / 2 + LIKING) / 2


@pytest.mark.parametrize(
    ("feature", "viewer", "expected"),
    [
        ("num-item-apps", None, 2),
        ("num-apps", None, 3),
        ("num-users", None, 2),
        ("num-searches", None, 3),
        ("num-search-users", None, 1),
        ("apps-per-item", None, 1.5),
        ("apps-per-user", None, 1.5),
        ("num-tag-words", None, 2),
        ("tag-length", None, 9),
        ("global-avg", None, 2.54 / 5.28),
        ("global-app-avg", None, 1.41 / 3.83),
        ("user-avg", "bob", BOB),
        ("user-avg", None, NOBODY),
        ("user-rating", "ann", 1),
        ("user-rating", "bob", -1),
        ("user-rating", "cy", 0),
        ("normalized-global-avg", None, LIKING),
        ("reputation", None, REPUTATION),
        ("hierarchical-value", "ann", ANN),
        ("hierarchical-value", "cy", (4 * REPUTATION + 4 * 1.41 / 3.83 + 3 * LIKING) / 11),
    ],
)
def test_each_feature_matches_its_definition_worked_by_arithmetic(feature, viewer, expected):
    tag = "film noir"
    site = Community(
        [("cy", 1, tag), ("cy", 1, "Film  Noir"), ("cy", 2, tag), ("cy", 2, "dull"), ("di", 1, tag)],
        [("ann", 1, tag, True), ("ann", 2, tag, True), ("bob", 1, tag, False, 9), ("bob", 1, tag, True, 5)],
        [("ann", tag), ("ann", tag), (None, tag)],
    )
    assert value(site, feature, 1, tag, viewer) == pytest.approx(expected)


def test_coherence_and_echo_match_a_plain_loop():
    rng = random.Random(0)
    apps = {(rng.randrange(6), rng.randrange(12), f"t{rng.randrange(15)}") for _ in range(90)} | {
        (0, movie, "t1") for movie in [*range(12), 99]
    }
    appliers = {(m, t): [u for u, *pair in apps if pair == [m, t]] for _, m, t in apps}
    usual = np.mean([len(appliers[m, t]) > 1 for _, m, t in apps])

    def weight(movie, tag):
        on_tag = Counter(u for u, _, t in apps if t == tag)
        return math.log1p(sum(min(1, 10 / on_tag[user]) for user in appliers.get((movie, tag), [])))

    def cosine(movie, *tags):
        a, b = (np.array([weight(m, tag) for m in range(100) if m != movie]) for tag in tags)
        return a @ b / math.sqrt((a @ a + 0.5) * (b @ b + 0.5))

    def record(user, pair):
        others = [len(appliers[m, t]) > 1 for u, m, t in apps if u == user and (m, t) != pair]
        return (sum(others) - usual * len(others)) / (len(others) + 10)

    found = Community(apps).site_wide().pairs
    assert found.keys() == appliers.keys()
    for (movie, tag), users in appliers.items():
        weights = {t: weight(m, t) for m, t in appliers if m == movie and t != tag}
        coherence = sum(w * cosine(movie, tag, t) for t, w in weights.items()) / (sum(weights.values()) or 1)
        echo = np.mean([record(user, (movie, tag)) for user in users])
        assert found[movie, tag] == (pytest.approx(coherence, abs=1e-6), pytest.approx(echo, abs=6e-4))


def test_what_the_refresh_job_has_not_seen_reads_as_no_data():
    unseen = dict.fromkeys(["avg_fraction", "reputation", "coherence", "echo"], np.array([np.nan]))
    evidence = replace(Community([(1, 1, "a")]).candidates(), **unseen)
    names = ["avg-fraction-items-tagged", "reputation", "coherence", "echo"]
    assert [FEATURES[n].formula(evidence, PAPER)[0] for n in names] == pytest.approx([0.12, NOBODY, 0, 0])


def test_lower_is_better_ranks_first_but_prints_its_own_value():
    assert Community([(1, 1, "a b c"), (1, 1, "a")]).rank(1, "num-tag-words") == [("a", 1), ("a b c", 3)]


def test_tag_share_and_num_item_apps_order_a_movie_alike(simulated):
    orders = [
        [tag for tag, _ in simulated.community.rank(0, name)] for name in ("tag-share", "num-item-apps")
    ]
    assert orders[0] == orders[1]


def test_shared_applications_keep_the_first_and_before_keeps_the_past():
    site = Community([("late", 1, "a", 20), ("early", 1, "a", 10), ("late", 2, "a", None)])
    assert value(site.shared(), "num-item-apps", 1, "a") == 1
    assert value(site.shared(), "num-users", 1, "a") == 2
    assert [value(site.before(time), "num-apps", 1, "a") for time in (10, 20, 21)] == [1, 2, 3]


def test_blank_tags_are_passed_over_and_doubtful_records_refused():
    assert Community([(1, 1, " "), (1, 1, "a")]).rank(1, "num-item-apps") == [("a", 1)]
    with pytest.raises(ValueError, match="True or False"):
        Community([], [(1, 1, "a", -1)])
    with pytest.raises(TypeError, match="must be text"):
        Community([(1, 1, 1984)])
    with pytest.raises(ValueError, match="no ranker named 'best'"):
        Community([]).rank(1, "best")


def test_noise_never_changes_between_releases():
    assert noise([1, "1"], ["a", "a"]) == pytest.approx([0.63852644] * 2)
    evidence = Community([(1, 1, "A")]).candidates()
    assert RANKERS["random"].score(evidence, PAPER) == noise([1], ["a"])


def test_floating_point_drift_does_not_reorder_ties():
    assert order(np.array([0.1 + 0.2, 0.3, 0.4]), np.array([0.1, 0.9, 0.0])).tolist() == [2, 1, 0]


def test_a_refit_recovers_the_prior_that_made_the_data():
    rng = np.random.default_rng(0)
    trials = rng.integers(1, 30, 20_000)
    prior = fit_prior(rng.binomial(trials, rng.beta(0.54, 1.74, len(trials))), trials)
    assert (prior.a, prior.b) == pytest.approx((0.54, 1.74), rel=0.05)


def test_priors_without_data_stay_the_papers_and_all_survive_storage(simulated):
    assert fit_priors(Community([])) == PAPER
    assert fit_priors(Community(simulated.applications)).user_tag == PAPER.user_tag
    refitted = fit_priors(simulated.community)
    assert refitted.tag != PAPER.tag
    assert Priors.from_json(refitted.to_json()) == refitted
    with pytest.raises(ValueError, match="format 1, not 2"):
        Priors.from_json({"format": 2})
    with pytest.raises(ValueError, match="positive"):
        Prior(0, 1)


def test_the_work_of_coherence_grows_in_line_with_the_tags_that_two_movies_share(monkeypatch):
    def rows_visited(tags):
        sizes = []
        monkeypatch.setattr(sitewide, "ranges", lambda *args: sizes.append(args[1].sum()) or ranges(*args))
        found = Community([(0, movie, f"t{n}") for movie in (1, 2) for n in range(tags)]).counts.coherence
        assert found == pytest.approx(
            np.full(2 * tags, math.log(2) ** 2 / (math.log(2) ** 2 + 0.5)), abs=1e-6
        )
        return sum(sizes)

    assert 0 < rows_visited(2_000) <= 2 * rows_visited(1_000)
