"""Fit a model to labels. A feature with too little data keeps its starter weight."""

from dataclasses import replace

import numpy as np

from tagging.ranking.community import Community
from tagging.ranking.evidence import Floats
from tagging.ranking.features import FEATURES, has_data, inputs
from tagging.ranking.learning.labels import Labels
from tagging.ranking.learning.svm import INNER_FOLDS, Problem, calibrate, draw_duels
from tagging.ranking.learning.words import learn_text_prior
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors
from tagging.ranking.rankers import BayesianRanker, LearnedRanker, starter_on

MIN_LABELS = 200
# Fewer movies than this cannot tell a feature's worth from one movie's quirks.
MIN_CONTESTED_MOVIES = 10
# About as many as the shipped weights were learned from.
SHIPPED_LABELS = 10_000


def fit(
    ranker: LearnedRanker, labels: Labels, community: Community, seed: int, *, select_features: bool = False
) -> LinearModel | None:
    """The trained model, or None if these labels can teach it nothing.

    `concise` and `extended` go on from the shipped model. Other rankers are scaled on the labels.
    """
    start = None
    if isinstance(ranker, BayesianRanker) and len(labels):
        start = community.starter(ranker)
        text_prior, labels = learn_text_prior(labels, start.text_prior)
        start = replace(start, text_prior=text_prior)
    if not (prepared := prepare_fit(ranker, labels, community.priors, seed, start)):
        return None
    starter, z, problem = prepared
    c, free, weights = problem.best_c(), problem.free, np.array(starter.weights)
    learned = problem.only(list(problem.forward_selection(c)) if select_features else free).solve(c)
    if start:
        slope, _ = calibrate(z @ learned, labels.valuable)
        return _averaged(start, slope * learned, problem.weight.sum(), z)
    if (spread := np.std(z @ learned)) < 1e-9:
        return None
    # Rescaled to the starter's spread, so that the unlearned weights keep their relative influence.
    weights[free] = learned[free] * (np.std(z[:, free] @ weights[free]) or 1.0) / spread
    # A single learned weight that keeps its sign is rescaled to its starter value, so nothing was learned.
    if len(free) < len(weights) and np.allclose(weights, starter.weights):
        return None
    calibration = calibrate(z @ weights, labels.valuable)
    return replace(starter, weights=tuple(weights.tolist()), calibration=calibration, trained=True)


def _averaged(start: LinearModel, learned: Floats, labels: float, z: Floats) -> LinearModel:
    """Average the shipped weights with the learned ones, in log-odds, by the labels that each rests on."""
    shipped = np.array(start.weights)
    weights = SHIPPED_LABELS * shipped + labels * learned
    # Thumbs are measured against the shipped prior, so the new one keeps its strength and its level.
    weights *= np.linalg.norm(shipped) / np.linalg.norm(weights)
    intercept = start.calibration[1] + float(np.mean(z @ (shipped - weights)))
    return replace(start, weights=tuple(weights.tolist()), calibration=(1.0, intercept), trained=True)


def prepare_fit(
    ranker: LearnedRanker, labels: Labels, priors: Priors, seed: int, start: LinearModel | None = None
) -> tuple[LinearModel, Floats, Problem] | None:
    """The starter, the labels' z-scores and the SVM's problem. None if too few movies have both verdicts."""
    rng = np.random.default_rng(seed)
    winner, loser, weight = draw_duels(labels, rng)
    movies, movie = np.unique(labels.item[winner], return_inverse=True)
    from_thumbs = np.array([FEATURES[name].source == "thumbs" for name in ranker.features])
    # A thumb feature is learned only once it has data for enough labels.
    free = ~from_thumbs | (has_data(ranker.features, labels.evidence, priors).sum(axis=0) >= MIN_LABELS)
    if len(movies) < MIN_CONTESTED_MOVIES or not free.any():
        return None
    columns = inputs(ranker.features, labels.evidence, priors)
    starter = start or starter_on(ranker, columns, priors)
    z, fold = starter.z_scores(columns), rng.permutation(len(movies))[movie] % INNER_FOLDS
    # Thumb features overlap so much that noise could teach one to count a thumb up against its tag.
    problem = Problem(z[winner] - z[loser], weight, fold, from_thumbs, np.flatnonzero(free).tolist())
    return starter, z, problem
