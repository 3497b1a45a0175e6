"""Fit a model to labels. A feature with too little data keeps its starter weight."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tagging.ranking.events.records import Flags
from tagging.ranking.evidence import Floats
from tagging.ranking.features import FEATURES, has_data, inputs
from tagging.ranking.learning.labels import Labels
from tagging.ranking.learning.svm import Problem, calibrate, draw_duels
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors
from tagging.ranking.rankers import LearnedRanker, starter_on

MIN_LABELS = 200
# Fewer movies than this cannot tell a feature's worth from one movie's quirks.
MIN_CONTESTED_MOVIES = 10
# About the length of the weights that an SVM finds on z-scores.
_ANCHOR_LENGTH = 0.3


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

    It keeps the scaling of `start`. Without one, the features are scaled on the labels.
    """
    prepared = prepare_fit(ranker, labels, priors, seed, start)
    if prepared is None:
        return None
    starter, z, free, problem = prepared
    c = problem.best_c()
    chosen = list(range(len(problem.anchor)))
    if select_features:
        chosen = [column for column, _ in problem.forward_selection(c)]
    learned = np.zeros(len(problem.anchor))
    learned[chosen] = problem.only(chosen).solve(c)
    weights = np.array(starter.weights)
    spread = np.std(z[:, free] @ learned)
    if spread < 1e-9:
        return None
    # Rescale to the starter's spread, so that the unlearned weights keep their relative influence.
    weights[free] = learned * (np.std(z[:, free] @ weights[free]) or 1.0) / spread
    # A single learned weight that keeps its sign is rescaled to its starter value, so nothing was learned.
    if not free.all() and np.allclose(weights, starter.weights):
        return None
    for name, share in ranker.least_shares:
        column = ranker.features.index(name)
        weights[column] = max(weights[column], share * np.abs(weights[free]).max())
    calibration = calibrate(z @ weights, labels.valuable)
    return replace(starter, weights=tuple(weights.tolist()), calibration=calibration, trained=True)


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
    pull = np.array(starter.weights)[free]
    problem = Problem(
        margins=(z[duels.winner] - z[duels.loser])[:, free],
        weight=duels.weight,
        fold=duels.fold,
        anchor=ranker.anchored * _ANCHOR_LENGTH * pull / np.linalg.norm(pull),
        # Thumb features overlap so much that noise could teach one to count a thumb up against its tag.
        floor=np.where(from_thumbs[free], 0.0, -np.inf),
    )
    return FitInputs(starter, z, free, problem)
