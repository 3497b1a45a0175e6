"""The score of `concise` and `extended`: its prior, and its promises about thumbs whatever its weights."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

from tagging.ranking import PAPER, RANKERS, Community, LinearModel, train
from tagging.ranking.score import MOVIE_SD, effect
from tagging.ranking.text_prior import ngram_buckets

EXTENDED = RANKERS["extended"]
USERS = {"t1": 30, "t2": 16, "t3": 12, "t4": 2, "t5": 1}
APPS = [(user, movie, tag) for tag, users in USERS.items() for user in range(users) for movie in (1, 2)]
FANS = [(f"fan {n}", movie, "t1", True) for n in range(20) for movie in range(2, 6)]


@pytest.fixture(params=range(6))
def model(request):
    starter = Community(APPS).starter(EXTENDED)
    weights = np.random.default_rng(request.param).normal(scale=0.5, size=len(starter.weights))
    return replace(starter, weights=tuple(weights)) if request.param else starter


def listed(thumbs, model=None, viewer=None, movie=1):
    return [tag for tag, _ in Community(APPS, thumbs).rank(movie, EXTENDED, viewer, model)]


def score(thumbs, tag, movie=1, apps=APPS):
    return EXTENDED.score(Community(apps, thumbs).evidence([movie], [tag]), PAPER)[0]


def votes(tag, ups=0, downs=0, movie=1):
    return [(f"voter {n}", movie, tag, n < ups) for n in range(ups + downs)]


def test_both_rankers_have_one_score_and_concise_is_the_default(simulated):
    evidence = simulated.community.candidates()
    assert (RANKERS["concise"].score(evidence, PAPER) == EXTENDED.score(evidence, PAPER)).all()
    assert [tag for tag, _ in Community([(1, 1, "to see"), (1, 1, "heist")]).rank(1)] == ["heist"]


def test_a_film_site_starts_with_words_and_another_site_without():
    tags = ["time travel", "bad ending"]
    films, other = (
        Community([(1, 1, tag) for tag in tags], about_films=flag).rank(1) for flag in (True, False)
    )
    assert [tag for tag, _ in films] == tags and films[0].value > films[1].value + 0.1
    assert other[0].value == other[1].value


@pytest.mark.parametrize("keys", [[], [""], ["a"], ["film noir", "", "été 時間", "aaaaaaa", "?"]])
def test_the_buckets_of_stored_text_priors_are_the_checksums_of_the_ngrams(keys):
    texts = [f" {key} ".encode() for key in keys]
    expected = {
        (place, zlib.crc32(text[start : start + n]) % 2**15)
        for place, text in enumerate(texts)
        for n in (3, 4, 5)
        for start in range(len(text) - n + 1)
    }
    assert list(zip(*ngram_buckets(keys), strict=True)) == sorted(expected)


def test_thumbs_up_at_even_odds_give_the_worked_values():
    assert effect(np.array([0.5, 1.5]), np.array([1, 3]), MOVIE_SD) == pytest.approx(
        [0.27586, 0.64865], abs=1e-5
    )


@pytest.mark.parametrize("up", [True, False])
def test_each_thumb_moves_its_tag_on_its_movie_and_less_on_others(up):
    thumbs = [[(n, 1, "t5", up) for n in range(count)] for count in range(5)]
    here, elsewhere = (
        np.diff([score(each, "t5", movie) for each in thumbs]) * (1 if up else -1) for movie in (1, 2)
    )
    assert (here > elsewhere).all() and (elsewhere > 0).all()


@pytest.mark.parametrize("earlier", [[], [("me", 1, "t1", False)], [("me", 3, "t1", True)]])
def test_a_members_thumb_up_never_lowers_the_tag_for_them_on_any_movie(model, earlier):
    before, after = (
        EXTENDED.score(Community(APPS, thumbs).evidence([1, 2], ["t1"] * 2, ["me"] * 2), PAPER, model)
        for thumbs in (FANS + earlier, [*FANS, *earlier, ("me", 1, "t1", True)])
    )
    assert after[0] > before[0] and after[1] >= before[1]


def test_a_thumb_moves_no_tag_that_has_none(model):
    thumbed = Community(APPS, [("me", 1, "t1", True)]).rank(1, EXTENDED, "me", model)
    assert thumbed[1:] == [t for t in Community(APPS).rank(1, EXTENDED, "me", model) if t.tag != "t1"]


def test_a_members_own_thumbs_rule_their_list(model):
    scorn = [thumb for tag in list(USERS)[1:] for thumb in votes(tag, downs=20)]
    own = [("me", 1, "t1", False), ("me", 1, "t5", True)]
    tags = listed([*FANS, *votes("t1", ups=20), *scorn, *own], model, "me")
    assert (tags[0], tags[-1]) == ("t5", "t1")


def test_ten_thumbs_down_sink_a_favourite_on_their_movie_only():
    thumbs = FANS + votes("t1", downs=10)
    assert "t1" not in listed(thumbs)[:3] and listed(thumbs, movie=2)[0] == "t1"


@pytest.mark.parametrize("thumb", [("me", 1, "t1", False), ("me", 1, "t5", True)])
def test_one_thumb_does_not_rule_the_list_for_everyone(thumb):
    assert set(listed([thumb])[:3]) == set(listed([])[:3]) == {"t1", "t2", "t3"}


def test_a_member_has_one_say_on_a_tag_however_many_movies_they_thumb_it_on():
    apps = [(movie, movie, "t1") for movie in range(200)]
    once, often = ([("me", movie, "t1", False) for movie in range(1, count + 1)] for count in (1, 199))
    assert score(once, "t1", 0, apps) == score(often, "t1", 0, apps) < score([], "t1", 0, apps)
    assert score(once, "t1", 1, apps) < score(often, "t1", 1, apps)


def test_the_more_members_use_a_tag_the_less_a_few_thumbs_move_it_elsewhere():
    thumbs = [thumb for tag in ("t1", "t4") for thumb in votes(tag, downs=5)]
    common, rare = (score([], tag, 2) - score(thumbs, tag, 2) for tag in ("t1", "t4"))
    assert 0 < common < rare


def test_a_thumb_up_says_less_from_a_member_who_gives_nothing_else():
    def lift(habit):
        return score([("me", 1, "t4", True), *(("me", 9, f"other {n}", habit) for n in range(20))], "t4")

    assert score([], "t4") < lift(habit=True) < lift(habit=False)


def test_a_harsh_site_does_not_sink_the_tags_that_it_shows():
    apps = [(user, movie, f"t{movie}") for movie in range(300) for user in range(3)]
    thumbs = [(f"{movie} {n}", movie, f"t{movie}", n < 2) for movie in range(300) for n in range(10)]
    assert score(thumbs, "t7", 7, apps) == pytest.approx(score([], "t7", 7, apps), abs=0.15)


def test_training_learns_a_sites_own_words_and_stores_them():
    rng = np.random.default_rng(0)
    tags = [f"{word} {n}" for word in ("polka", "kazoo") for n in range(40)]
    apps = [(0, movie, tag) for movie in range(80) for tag in rng.choice(tags, 8, replace=False).tolist()]
    ratings = [(n % 30, movie, tag, 5 if "polka" in tag else 1) for n, (_, movie, tag) in enumerate(apps)]
    site = Community(apps, about_films=False)
    result = train("concise", site, ratings)
    model = LinearModel.from_json(result.model.to_json())
    assert result.accepted and model == result.model
    new = Community([(0, 1, "kazoo music"), (0, 1, "polka music")]).rank(1, "extended", model=model)
    assert new[0].tag == "polka music" and new[0].value > new[1].value + 0.1


def test_coin_tosses_leave_the_shipped_weights_nearly_as_they_were(simulated):
    rng, starter = np.random.default_rng(0), simulated.community.starter("concise")
    tosses = [(*rating[:3], int(rng.choice([1, 5]))) for rating in simulated.ratings]
    model = train("concise", Community(simulated.applications), tosses).model
    assert model.trained and model.scale == starter.scale
    assert np.corrcoef(model.weights, starter.weights)[0, 1] > 0.98


def test_the_papers_hierarchical_value_has_a_fault_that_this_score_avoids():
    before, after = (
        dict(Community(APPS, thumbs).rank(1, "hierarchical-value", "me"))["t1"]
        for thumbs in (FANS, [*FANS, ("me", 1, "t1", True)])
    )
    assert after < before
