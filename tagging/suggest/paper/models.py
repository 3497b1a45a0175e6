"""Every model that can be evaluated, by name, with the figures that the paper reports for it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tagging.suggest.language.phrases import Flags, Floats
from tagging.suggest.paper.maui import WIKIPEDIA_FEATURES, Feature, bagged_trees, naive_bayes, tfidf_baseline

Learner = Callable[[Sequence[Feature], Floats, Flags, Floats], Floats]


class Score(NamedTuple):
    precision: float | None = None
    recall: float | None = None
    f: float | None = None
    consistency: float | None = None


class Model(NamedTuple):
    learner: Learner | None
    """None means the default model, which has its own features."""
    features: tuple[Feature, ...] = ()
    paper: Score = Score()


def _numbered(*numbers: int) -> tuple[Feature, ...]:
    return tuple(map(Feature, numbers))


def _without(*dropped: Feature, f: float) -> Model:
    return Model(bagged_trees, tuple(kept for kept in Feature if kept not in dropped), Score(f=f))


PAPER_TAGGER_CONSISTENCY = 18.5

NAMED = {
    "tfidf": Model(tfidf_baseline, _numbered(1)),
    "kea": Model(naive_bayes, _numbered(1, 2, 3), Score(41.1, 43.1, 42.1)),
    "maui": Model(bagged_trees, tuple(Feature), Score(45.7, 48.6, 47.1, 23.8)),
    "default": Model(None),
}

TABLE_4 = {
    "bayes-1-3": NAMED["kea"],
    "bayes-1-6": Model(naive_bayes, _numbered(1, 2, 3, 4, 5, 6), Score(38.9, 41.1, 40.0)),
    "bayes-1-3-7-9": Model(naive_bayes, _numbered(1, 2, 3, 7, 8, 9), Score(39.3, 41.1, 40.2)),
    "bayes-1-9": Model(naive_bayes, tuple(Feature), Score(37.6, 39.6, 38.6)),
    "trees-1-3": Model(bagged_trees, _numbered(1, 2, 3), Score(40.3, 42.2, 41.2)),
    "trees-1-6": Model(bagged_trees, _numbered(1, 2, 3, 4, 5, 6), Score(40.3, 42.6, 41.4)),
    "trees-1-3-7-9": Model(bagged_trees, _numbered(1, 2, 3, 7, 8, 9), Score(43.7, 46.2, 44.9)),
    "trees-1-9": NAMED["maui"],
}

TABLE_5 = {
    "all-features": NAMED["maui"],
    "no-length": _without(Feature.LENGTH, f=45.0),
    "no-first-occurrence": _without(Feature.FIRST_OCCURRENCE, f=45.6),
    "no-inverse-wikipedia-linkage": _without(Feature.INVERSE_WIKIPEDIA_LINKAGE, f=45.1),
    "no-semantic-relatedness": _without(Feature.SEMANTIC_RELATEDNESS, f=45.4),
    "no-node-degree": _without(Feature.NODE_DEGREE, f=46.0),
    "no-spread": _without(Feature.SPREAD, f=46.4),
    "no-tfidf": _without(Feature.TFIDF, f=46.8),
    "no-wikipedia-keyphraseness": _without(Feature.WIKIPEDIA_KEYPHRASENESS, f=43.1),
    "no-keyphraseness": _without(Feature.KEYPHRASENESS, f=30.2),
    "no-wikipedia": _without(*WIKIPEDIA_FEATURES, f=41.7),
}

MODELS = NAMED | TABLE_4 | TABLE_5
