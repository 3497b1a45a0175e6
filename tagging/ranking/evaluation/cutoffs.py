"""The doubt that class-acc owes to its cut-off, which other members would have put elsewhere.

A jackknife misses it: leaving one member out seldom carries the cut-off past a block of tied scores, but
another survey often would. So the cross-validation is replayed with members given random weights.
"""

import numpy as np

from tagging.ranking.events.records import Flags, Ints
from tagging.ranking.evidence import Floats
from tagging.ranking.learning.svm import calibrate

REPLAYS = 200


def random_weights(count: int) -> Floats:
    """A row for each member and a column for each replay, with mean 1 and variance 1, as in a bootstrap."""
    return np.random.default_rng(0).exponential(size=(count, REPLAYS))


def replay_class_acc(
    scores: Floats, valuable: Flags, counts_for: Floats, fold: Ints, weights: Floats
) -> Floats:
    """class-acc in each replay: a row with the cut-offs fitted again, and a row with them held still.

    Every argument has a row for each rating. `counts_for` is its weight in class-acc.
    """
    from scipy.special import expit
    from scipy.stats import rankdata

    ranks = rankdata(scores) / len(scores)
    line, inputs = np.array(calibrate(ranks, valuable)), np.column_stack([ranks, np.ones(len(ranks))])
    chance = expit(inputs @ line)
    # One Newton step from the line for all ratings stands in for each fold's own logistic regression.
    pulls = (inputs * (valuable - chance)[:, None]) @ np.linalg.pinv(
        (inputs.T * chance * (1 - chance)) @ inputs
    )
    all_pulls, right = pulls.T @ weights, np.zeros(REPLAYS)
    for held in (fold == k for k in np.unique(fold)):
        held_weights = weights[held]
        slope, intercept = line[:, None] + (all_pulls - pulls[held].T @ held_weights) / (1 - held.mean())
        verdicts = ranks[held, None] > -intercept / np.maximum(slope, 1e-6)
        right += counts_for[held] @ (held_weights * (verdicts == valuable[held, None]))
    right_if_still = (counts_for * ((chance > 0.5) == valuable)) @ weights
    return np.asarray(np.array([right, right_if_still]) / (counts_for @ weights))
