"""Learns the text prior: a ridge regression from a tag's letter n-grams to its stars."""

from dataclasses import replace
from typing import Any

import numpy as np

from tagging.ranking.events.combinations import Combinations, mean, total
from tagging.ranking.evidence import Floats
from tagging.ranking.learning.labels import Labels
from tagging.ranking.text_prior import BUCKETS, TextPrior, ngram_buckets

_FOLDS = 3
_STARS_OF_UP, _STARS_OF_DOWN = 4.0, 2.0
# Members choose what to thumb, but not what to rate. So that a few can't rewrite the prior, all of a member's
# thumbs on a tag weigh this much of a rating.
_THUMBS_WEIGHT = 0.1


def learn_text_prior(labels: Labels, start: TextPrior | None) -> tuple[TextPrior, Labels]:
    """Correct `start` by the labels. Also return them with the `wording` that other movies' labels predict.

    An SVM that saw a tag's own label in its wording would trust the wording far too much.
    """
    from sklearn.linear_model import Ridge

    _, first, tag = np.unique(labels.tag, return_index=True, return_inverse=True)
    ngrams = _ngram_matrix(labels.evidence.tag_text[first])
    known = start.weights if start else np.zeros(BUCKETS)
    stars = np.where(labels.is_thumb, np.where(labels.valuable, _STARS_OF_UP, _STARS_OF_DOWN), labels.stars)
    error, kind = stars - (ngrams @ known)[tag], labels.is_thumb.astype(np.int64)
    error -= mean(kind, 2, error)[kind]  # ratings and thumbs each have their own average
    rated = Combinations(labels.user, labels.tag)
    weight = np.where(labels.is_thumb, _THUMBS_WEIGHT / rated.count[rated.of_event], 1)
    used = np.unique(ngrams.indices)
    columns = ngrams[:, used]

    def learned(weight: Floats) -> Floats:
        weights, by_tag = known.copy(), total(tag, 0, weight)
        if (seen := by_tag > 0).any():
            ridge = Ridge(fit_intercept=False, solver="sparse_cg", tol=1e-2)
            errors = total(tag, 0, weight * error)[seen] / by_tag[seen]
            weights[used] += ridge.fit(columns[seen], errors, sample_weight=by_tag[seen]).coef_
        return weights

    fold = np.unique(labels.item, return_inverse=True)[1] % _FOLDS
    held_out = np.choose(fold, [(ngrams @ learned(weight * (fold != k)))[tag] for k in range(_FOLDS)])
    with_wording = replace(labels, evidence=replace(labels.evidence, wording=held_out))
    return TextPrior.from_weights(learned(weight)), with_wording


def _ngram_matrix(keys: Any) -> Any:
    """A sparse row of unit length for each tag."""
    from scipy.sparse import csr_array

    tag, bucket = (column.astype(np.int32) for column in ngram_buckets(keys))
    return csr_array((np.bincount(tag)[tag] ** -0.5, (tag, bucket)), shape=(len(keys), BUCKETS))
