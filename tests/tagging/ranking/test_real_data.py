"""MovieLens applications, judged by the Tag Genome survey."""

import csv
import random

import numpy as np
import pytest

from benchmarks import first_day
from benchmarks.concise_weights import learn_weights
from tagging.ranking import PAPER, RANKERS, Community, evaluate, train
from tagging.ranking.evaluation.folds import Folds
from tagging.ranking.events.combinations import total
from tagging.ranking.learning.labels import survey_labels
from tagging.ranking.metrics import chance_of_top
from tests.needs import shared_data

pytestmark = pytest.mark.slow


def read(path, prefix):
    with path.open(encoding="utf-8", newline="") as file:
        return [(prefix + u, int(m), tag, int(last)) for u, m, tag, last in list(csv.reader(file))[1:]]


@pytest.fixture(scope="module")
def site():
    folder = shared_data("ml-latest-part")
    with (folder / "movies.csv").open(encoding="utf-8", newline="") as file:
        genres = {int(row["movieId"]): row["genres"].split("|") for row in csv.DictReader(file)}
    return Community(read(folder / "tags.csv", "tagger "), genres=genres)


@pytest.fixture(scope="module")
def ratings():
    return read(shared_data("tag-genome-survey") / "survey.csv", "rater ")


def test_the_reference_figures_hold_and_extended_beats_them(site, ratings):
    names = ["random", "apps-per-item", "num-item-apps", "all-implicit", "extended"]
    found = evaluate(site, ratings, group="movie", min_tags=4, rankers=names, details=False)
    *references, implicit, extended = (found.rankers[name] for name in names)
    assert (found.groups, found.shuffles) == (327, 5)
    assert [round(ranker.item_top_n, 3) for ranker in references] == [0.868, 0.884, 0.904]
    assert extended.gain.value >= 0.012 and extended.gain.low > 0
    assert extended.item_top_n > implicit.item_top_n


def test_extended_beats_the_baseline_before_any_training(site, ratings):
    folds = Folds(survey_labels(site, ratings), PAPER, "movie", 4)
    predictions = folds.predict(RANKERS["extended"], site.starter("extended"))
    assert folds.mark(predictions).values[0] > 0.914


def test_training_on_common_tags_does_not_fill_pages_with_one_members_tags(site, ratings):
    evidence, movie = site.candidates(), site.counts.applied.left
    scores = RANKERS["extended"].score(evidence, PAPER, train("extended", site, ratings).model)
    shown = chance_of_top(scores, movie, 3) * (total(movie, 0)[movie] >= 10)
    assert shown @ (evidence.tag_users == 1) / shown.sum() < 0.02


def test_the_starter_weights_of_concise_are_those_that_the_survey_teaches(site, ratings):
    learned, shipped = learn_weights(site, ratings), RANKERS["concise"].weights()
    assert learned == pytest.approx({name: shipped[name] for name in learned}, abs=0.03)


def test_on_its_first_day_concise_is_more_precise_and_avoids_repeats_and_filing_labels(site, ratings):
    assert first_day.precision(site, ratings)["concise"][0] >= 0.92
    faults = first_day.list_faults(site, "concise")
    assert faults["By the crude rule"] <= 0.03 and faults["Shows a descriptive tag"] >= 0.9
    assert not {"to see", "on dvr", "annemari"} & set().union(*first_day.first_tags(site, "concise").values())


def test_one_members_coin_tosses_give_no_model_that_goes_live(site):
    rng, most_tagged = random.Random(0), np.argsort(-site.counts.movie_apps)[:40]
    movies = [site.items[code] for code in most_tagged]
    pairs = [(movie, tag) for movie in movies for tag, _ in site.rank(movie, "num-item-apps")[:12]]
    thumbs = [("one", *pair, rng.random() < 0.5, 2e9 + second) for second, pair in enumerate(pairs)]
    thumbed = Community(read(shared_data("ml-latest-part") / "tags.csv", "tagger "), thumbs)
    result = train("concise", thumbed, [])
    assert len(thumbs) == 480 and result.model.trained and not result.accepted
