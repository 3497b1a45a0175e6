"""Scores lists as a visitor is served them, by models that never saw the scored movie."""

from dataclasses import replace

import numpy as np

from benchmarks.ranking.data import Data
from benchmarks.ranking.starter import learn
from tagging.ranking import RANKERS, Community, LinearModel, ties
from tagging.ranking.choosing.choice import FIRST_TAGS
from tagging.ranking.evaluation.folds import Folds, ordered_labels
from tagging.ranking.evaluation.intervals import Jackknife, Measurement

FOLDS, MIN_TAGS = 5, 4


def fold_of(movies) -> np.ndarray:
    return (ties.noise(movies, ["fold"] * len(movies)) * FOLDS).astype(int)


def held_out_models(films: Data) -> list[LinearModel]:
    """For each fold, the shipped model as it would be without any label of that fold's movies."""
    movies = np.array(list(films.titles))
    fold = fold_of(movies.tolist())
    return [learn(films, without=set(movies[fold == k].tolist())) for k in range(FOLDS)]


def starter_of(community: Community, name: str) -> LinearModel | None:
    return community.starter(name) if RANKERS[name].learned else None


def measure(community: Community, ratings, name: str, models: list[LinearModel] | None) -> Measurement:
    """item-top-3, with raters pooled. Without `models`, a learned ranker has its starter model."""
    ranker, labels = RANKERS[name], ordered_labels(community, ratings)
    folds = Folds(labels, community, "movie", MIN_TAGS)
    if not (ranker.learned and models):
        return Jackknife(folds).measure(folds.predict(ranker, starter_of(community, name)))
    each = [folds.predict(ranker, model)[0] for model in models]
    scores = np.choose(fold_of(labels.evidence.movie_id), [prediction.scores for prediction in each])
    return Jackknife(folds).measure([replace(each[0], scores=scores)])


def first_tags(community: Community, name: str = "concise", items=None) -> dict[str, list[str]]:
    """The keys of each item's first three tags, by the starter model."""
    ranker, evidence = RANKERS[name], community.candidates(items)
    scores = ranker.score(evidence, community.priors, starter_of(community, name))
    ranked = ties.by_group(community.codes.item_codes(evidence.movie_id), scores, evidence.noise)
    return {
        community.items[item]: evidence.tag_text[ranker.choose(evidence, rows, FIRST_TAGS).shown].tolist()
        for item, rows in ranked.items()
    }
