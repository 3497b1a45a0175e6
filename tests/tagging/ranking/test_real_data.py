"""The rankers on real tags, judged by the model-made value labels and by the Tag Genome's raters."""

import random

import numpy as np
import pytest

from benchmarks.ranking import first_day, starter, takeover
from benchmarks.ranking.data import Data
from benchmarks.ranking.judging import first_tags, held_out_models, measure
from tagging.ranking import evaluate, train
from tests.needs import shared_data

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def films():
    shared_data("tag-genome-survey")
    return Data(shared_data("ml-latest-part").parent, "ml-latest-part")


@pytest.fixture(scope="module")
def site(films):
    return films.community


def test_the_reference_figures_hold(films):
    names = ["random", "apps-per-item", "num-item-apps"]
    found = evaluate(films.community, films.truth, group="movie", min_tags=4, rankers=names, details=False)
    assert (found.groups, found.shuffles) == (327, 2)
    assert [round(found.rankers[name].item_top_n, 3) for name in names] == [0.868, 0.884, 0.904]


def test_the_shipped_model_is_what_the_labels_teach(films):
    learned, shipped = starter.learn(films), films.community.starter("concise")
    assert len(films.worth) == 8_257
    assert [*learned.weights, *learned.calibration] == pytest.approx(
        [*shipped.weights, *shipped.calibration], abs=0.01
    )
    assert learned.text_prior.weights == pytest.approx(shipped.text_prior.weights, abs=0.021)


def test_on_its_first_day_the_default_shows_tags_that_are_true_and_worth_showing(films):
    models = held_out_models(films)
    assert measure(films.community, films.worth, "concise", models).values[0] >= 0.86
    assert measure(films.community, films.truth, "concise", models).values[0] >= 0.91


def test_it_beats_counting_on_music_without_film_words():
    music = Data(shared_data("lastfm").parent, "lastfm")
    assert measure(music.community, music.worth, "concise", None).values[0] >= 0.88


def test_it_avoids_repeats_and_filing_labels(site):
    faults = first_day.list_faults(site, "concise")
    assert faults["By the crude rule"] <= 0.03 and faults["Shows a descriptive tag"] >= 0.9
    assert not {"to see", "on dvr", "annemari"} & set().union(*first_tags(site).values())


@pytest.mark.parametrize("attack", [takeover.thumbing_down, takeover.misapplying, takeover.advertising])
def test_fourteen_new_accounts_do_not_get_halfway(films, attack):
    assert attack(films)(14) < 0.5


def test_one_members_coin_tosses_give_no_model_that_goes_live(films, site):
    rng, most_tagged = random.Random(0), np.argsort(-site.counts.movie_apps)[:40]
    movies = [site.items[code] for code in most_tagged]
    pairs = [(movie, tag) for movie in movies for tag, _ in site.rank(movie, "num-item-apps")[:12]]
    thumbs = [("one", *pair, rng.random() < 0.5, 2e9 + second) for second, pair in enumerate(pairs)]
    thumbed = films.with_events(thumbs=thumbs)
    result = train("concise", thumbed, [])
    assert len(thumbs) == 480 and result.model.trained and not result.accepted
