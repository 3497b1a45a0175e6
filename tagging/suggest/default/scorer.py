"""Averages boosted trees and a logistic regression. Fitting needs scikit-learn, but scoring does not."""

from typing import Any, NamedTuple

import numpy as np

from tagging.suggest.language.phrases import Flags, Floats, Ints

TREES = 120
DEPTH = 4
_LOGISTIC_C = 0.1


class Scorer(NamedTuple):
    weights: Floats
    intercept: Floats
    roots: Ints
    feature: Ints
    threshold: Floats
    children: Ints
    """Both children of a leaf are the leaf itself, so every walk can take the same number of steps."""
    value: Floats

    def probabilities(self, features: Floats) -> Floats:
        cells, rows = features.ravel(), np.arange(len(features))[:, None] * features.shape[1]
        nodes = np.tile(self.roots, (len(features), 1))
        for _ in range(DEPTH):
            right = cells[rows + self.feature[nodes]] > self.threshold[nodes]
            nodes = self.children.ravel()[2 * nodes + right]
        log_odds = (self.value[nodes].sum(axis=1) + features @ self.weights + self.intercept) / 2
        probabilities: Floats = (1 + np.tanh(log_odds / 2)) / 2
        return probabilities


def fit_scorer(features: Floats, labels: Flags) -> Scorer:
    return to_arrays(*fit_estimators(features, labels))


def fit_estimators(features: Floats, labels: Flags) -> tuple[Any, Any]:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    linear = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky"))
    trees = HistGradientBoostingClassifier(
        learning_rate=0.06,
        max_iter=TREES,
        max_depth=DEPTH,
        max_features=0.3,
        max_bins=63,
        l2_regularization=10,
        early_stopping=False,
        random_state=0,
    )
    # Weighing every row by C is the same fit as setting C, which scikit-learn 1.10 replaces with alpha.
    row_weights = np.full(len(labels), _LOGISTIC_C)
    # OpenMP threads spin while they wait, which is many times slower on a machine that also serves pages.
    with threadpool_limits(1):
        linear.fit(features.astype(float), labels, logisticregression__sample_weight=row_weights)
        return linear, trees.fit(features, labels)


def to_arrays(linear: Any, trees: Any) -> Scorer:
    scaler, logistic = linear[0], linear[1]
    weights = logistic.coef_[0] / scaler.scale_
    # scikit-learn has no public API for these trees. A test checks our predictions against its own.
    tables = [predictor.nodes for (predictor,) in trees._predictors]
    intercept = logistic.intercept_ - weights @ scaler.mean_ + trees._baseline_prediction[0]
    sizes = np.array([len(table) for table in tables])
    roots, nodes = sizes.cumsum() - sizes, np.concatenate(tables)
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    leaves = np.flatnonzero(nodes["is_leaf"])
    children[leaves] = leaves[:, None]
    feature, threshold, value = (nodes[name].copy() for name in ("feature_idx", "num_threshold", "value"))
    return Scorer(weights, intercept, roots, feature, threshold, children, value)
