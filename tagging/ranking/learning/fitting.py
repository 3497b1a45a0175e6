"""Fit a model to labels. A feature with too little data keeps its starter weight."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tagging.ranking.events.records import Flags
from tagging.ranking.evidence import Floats
from tagging.ranking.features import FEATURES, has_data, inputs
from tagging.ranking.learning.labels import Labels
from tagging.ranking.learning.svm import Problem, calibrate, draw_duels
from tagging.ranking.learning.words import learn_text_prior
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors
from tagging.ranking.rankers import BayesianRanker, LearnedRanker, starter_model, starter_on

MIN_LABELS = 200
# Fewer movies than this cannot tell a feature's worth from one movie's quirks.
MIN_CONTESTED_MOVIES = 10
# About as many as the shipped weights were learned from.
SHIPPED_LABELS = 10_000


class FitInputs(NamedTuple):
    """The SVM's problem, and what is needed to turn its solution into a model."""

    starter: LinearModel
    z: Floats
    free: Flags  # the features whose weights are to be learned
    problem: Problem  # over those features alone


def fit(
    ranker: LearnedRanker,
    labels: Labels,
    priors: Priors,
    *,
    select_features: bool = False,
    seed: int = 0,
    start: LinearModel | None = None,
) -> LinearModel | None:
    """The trained model, or None if these labels can teach it nothing.

    `concise` and `extended` go on from `start`, their starter model. Other rankers are scaled on the labels.
    """
    if isinstance(ranker, BayesianRanker):
        start = start or starter_model(ranker, labels.evidence, priors)
        return _fit_from(start, ranker, labels, priors, select_features, seed)
    if not (prepared := prepare_fit(ranker, labels, priors, seed)):
        return None
    starter, z, free, problem = prepared
    learned, weights = _solve(problem, select_features), np.array(starter.weights)
    if (spread := np.std(z[:, free] @ learned)) < 1e-9:
        return None
    # Rescaled to the starter's spread, so that the unlearned weights keep their relative influence.
    weights[free] = learned * (np.std(z[:, free] @ weights[free]) or 1.0) / spread
    # A single learned weight that keeps its sign is rescaled to its starter value, so nothing was learned.
    if not free.all() and np.allclose(weights, starter.weights):
        return None
    calibration = calibrate(z @ weights, labels.valuable)
    return replace(starter, weights=tuple(weights.tolist()), calibration=calibration, trained=True)


def _fit_from(
    start: LinearModel,
    ranker: LearnedRanker,
    labels: Labels,
    priors: Priors,
    select_features: bool,
    seed: int,
) -> LinearModel | None:
    """Average the starter's weights with the SVM's, both in log-odds, by the labels that each rests on."""
    if not len(labels):
        return None
    text_prior, labels = learn_text_prior(labels, start.text_prior)
    if not (prepared := prepare_fit(ranker, labels, priors, seed, start)):
        return None
    _, z, free, problem = prepared
    shipped, learned = np.array(start.weights), np.zeros(len(free))
    learned[free] = _solve(problem, select_features)
    slope, _ = calibrate(z @ learned, labels.valuable)
    weights = SHIPPED_LABELS * shipped + problem.weight.sum() * slope * learned
    # Thumbs are measured against the shipped prior, so the new one keeps its strength and its level.
    weights *= np.linalg.norm(shipped) / np.linalg.norm(weights)
    intercept = start.calibration[1] + float(np.mean(z @ (shipped - weights)))
    return replace(
        start,
        weights=tuple(weights.tolist()),
        calibration=(1.0, intercept),
        trained=True,
        text_prior=text_prior,
    )


def _solve(problem: Problem, select_features: bool) -> Floats:
    c, weights, chosen = problem.best_c(), np.zeros(problem.size), list(range(problem.size))
    if select_features:
        chosen = [column for column, _ in problem.forward_selection(c)]
    weights[chosen] = problem.only(chosen).solve(c)
    return weights


def prepare_fit(
    ranker: LearnedRanker, labels: Labels, priors: Priors, seed: int, start: LinearModel | None = None
) -> FitInputs | None:
    """The labels as a ranking problem, or None if too few movies have both liked and disliked tags."""
    duels = draw_duels(labels, np.random.default_rng(seed))
    from_thumbs = np.array([FEATURES[name].source == "thumbs" for name in ranker.features])
    # A thumb feature is learned only once it has data for enough labels.
    free = ~from_thumbs | (has_data(ranker.features, labels.evidence, priors).sum(axis=0) >= MIN_LABELS)
    if len(np.unique(labels.item[duels.winner])) < MIN_CONTESTED_MOVIES or not free.any():
        return None
    columns = inputs(ranker.features, labels.evidence, priors)
    starter = start or starter_on(ranker, columns, priors)
    z = starter.z_scores(columns)
    problem = Problem(
        margins=(z[duels.winner] - z[duels.loser])[:, free],
        weight=duels.weight,
        fold=duels.fold,
        # Thumb features overlap so much that noise could teach one to count a thumb up against its tag.
        never_negative=from_thumbs[free],
    )
    return FitInputs(starter, z, free, problem)
