"""From labels to a model, keeping the starter's weights wherever the labels have too little to say."""

from dataclasses import replace

import numpy as np

from tagging.ranking.evidence import Floats
from tagging.ranking.features import FEATURES, has_data, inputs
from tagging.ranking.labels import Labels
from tagging.ranking.model import LinearModel, starter_on
from tagging.ranking.priors import Priors
from tagging.ranking.rankers import LearnedRanker
from tagging.ranking.records import Flags
from tagging.ranking.svm import Problem, calibrate, draw_duels

MIN_LABELS = 200
# Fewer movies than this cannot tell a feature's worth from one movie's quirks.
MIN_CONTESTED_MOVIES = 10
# About the length of the weights that an SVM finds on z-scores.
_ANCHOR_LENGTH = 0.3


def fit(
    ranker: LearnedRanker, labels: Labels, priors: Priors, *, select_features: bool = False, seed: int = 0
) -> LinearModel | None:
    """The trained model, or None if these labels can teach it nothing."""
    posed = pose(ranker, labels, priors, seed)
    if posed is None:
        return None
    starter, z, learnable, problem = posed
    c = problem.best_c()
    chosen = list(range(len(problem.anchor)))
    if select_features:
        chosen = [column for column, _ in problem.forward_selection(c)]
    learned = np.zeros(len(problem.anchor))
    learned[chosen] = problem.only(chosen).solve(c)
    weights = np.array(starter.weights)
    spread = np.std(z[:, learnable] @ learned)
    if spread < 1e-9:
        return None
    # On the starter's scale, the weights that were not learned keep the say that they had.
    weights[learnable] = learned * (np.std(z[:, learnable] @ weights[learnable]) or 1.0) / spread
    calibration = calibrate(z @ weights, labels.valuable)
    return replace(starter, weights=tuple(weights.tolist()), calibration=calibration, trained=True)


def pose(
    ranker: LearnedRanker, labels: Labels, priors: Priors, seed: int
) -> tuple[LinearModel, Floats, Flags, Problem] | None:
    """The starter scaled on these labels, their z-scores, which features can be learned, and the SVM's task."""
    duels = draw_duels(labels, np.random.default_rng(seed))
    from_thumbs = np.array([FEATURES[name].source == "thumbs" for name in ranker.features])
    learnable = ~from_thumbs | (has_data(ranker.features, labels.evidence, priors).sum(axis=0) >= MIN_LABELS)
    if len(np.unique(labels.item[duels.winner])) < MIN_CONTESTED_MOVIES or not learnable.any():
        return None
    columns = inputs(ranker.features, labels.evidence, priors)
    starter = starter_on(ranker, columns, priors)
    z = starter.z_scores(columns)
    start = np.array(starter.weights)[learnable]
    problem = Problem(
        margins=(z[duels.winner] - z[duels.loser])[:, learnable],
        weight=duels.weight,
        fold=duels.fold,
        anchor=ranker.anchored * _ANCHOR_LENGTH * start / np.linalg.norm(start),
        floor=np.where(from_thumbs[learnable] & ranker.anchored, 0.0, -np.inf),
    )
    return starter, z, learnable, problem
