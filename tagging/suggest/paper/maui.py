"""The paper's models: the TFxIDF baseline, Kea and Maui, over any subset of the nine features.

Maui's own program bags ten unpruned C4.5 trees with at least two candidates in a leaf. We use scikit-learn's
CART trees, with the settings below, which scored best on citeulike180.
"""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from tagging.suggest.documents import Example
from tagging.suggest.language.phrases import Flags, Floats, Phrases

BAGS = 50
BAG_SHARE = 0.1
SMALLEST_LEAF = 10
SMALLEST_BAG = 500


class Feature(IntEnum):
    """Numbered as in the paper."""

    TFIDF = 1  # How common the phrase is here, weighted by how rare it is in other texts.
    FIRST_OCCURRENCE = 2  # How far into the text it first occurs, as a share of the text.
    KEYPHRASENESS = 3  # The number of other training documents that have it as a tag.
    LENGTH = 4  # In words.
    NODE_DEGREE = 5  # Links between its Wikipedia article and those of the other candidates.
    WIKIPEDIA_KEYPHRASENESS = 6  # Articles that use it as link text, divided by articles that contain it.
    SPREAD = 7  # The share of the text between its first and last occurrence.
    SEMANTIC_RELATEDNESS = 8  # How many in-links its article shares with other candidates' articles.
    INVERSE_WIKIPEDIA_LINKAGE = 9  # -log(in-links of its likeliest article / all articles).


WIKIPEDIA_FEATURES = (
    Feature.NODE_DEGREE,
    Feature.WIKIPEDIA_KEYPHRASENESS,
    Feature.SEMANTIC_RELATEDNESS,
    Feature.INVERSE_WIKIPEDIA_LINKAGE,
)


def columns(features: Sequence[Feature]) -> list[int]:
    return [feature - 1 for feature in features]


def candidate_keys(phrases: Phrases) -> list[str]:
    return list(compress(phrases.keys, phrases.is_candidate.tolist()))


class Frequencies(NamedTuple):
    """In how many training documents each phrase occurs, and in how many it is a gold tag."""

    documents: int
    present: Counter[str]
    gold: Counter[str]

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Frequencies":
        present = Counter(
            key for example in examples for key in example.phrases.keys + example.phrases.dropped
        )
        return cls(len(examples), present, Counter(key for example in examples for key in example.gold))

    def features(self, phrases: Phrases, wikipedia: Floats | None, own_gold: frozenset[str] | None) -> Floats:
        """Return nine features per candidate. A training document passes `own_gold` to leave itself out."""
        keys, chosen, own = candidate_keys(phrases), phrases.is_candidate, own_gold is not None
        present = np.array([self.present.get(key, 0) for key in keys]) - own
        rarity = -np.log2((present + 1) / (self.documents - own + 1))
        values = {
            Feature.TFIDF: phrases.count[chosen] / phrases.words * rarity,
            Feature.FIRST_OCCURRENCE: phrases.first[chosen] / phrases.words,
            Feature.KEYPHRASENESS: np.array(
                [self.gold.get(key, 0) - (key in (own_gold or ())) for key in keys]
            ),
            Feature.LENGTH: phrases.length[chosen],
            Feature.SPREAD: (phrases.last - phrases.first)[chosen] / phrases.words,
        }
        table = np.zeros((len(keys), len(Feature)), np.float32)
        table[:, columns(list(values))] = np.column_stack(list(values.values()))
        if wikipedia is not None:
            table[:, columns(WIKIPEDIA_FEATURES)] = wikipedia
        return table


def tfidf_baseline(features: Sequence[Feature], train: Floats, labels: Flags, test: Floats) -> Floats:
    return test[:, features.index(Feature.TFIDF)]


def naive_bayes(features: Sequence[Feature], train: Floats, labels: Flags, test: Floats) -> Floats:
    """Naive Bayes on features discretised as Kea does it."""
    from sklearn.isotonic import IsotonicRegression
    from sklearn.naive_bayes import CategoricalNB

    known, new = [], []
    for feature, values, new_values in zip(features, train.T, test.T, strict=True):
        if feature is Feature.KEYPHRASENESS:
            # With one document left out, a tag of 30 documents counts 29 where it is right and 30 where it is
            # wrong. Isotonic regression stops the model from learning that 29 is better than 30.
            rising = IsotonicRegression(out_of_bounds="clip").fit(values, labels)
            values, new_values = rising.predict(values), rising.predict(new_values)
        cuts = cut_points(values, labels)
        known.append(np.searchsorted(cuts, values))
        new.append(np.searchsorted(cuts, new_values))
    scores: Floats = CategoricalNB().fit(np.transpose(known), labels).predict_proba(np.transpose(new))[:, 1]
    return scores


def bagged_trees(features: Sequence[Feature], train: Floats, labels: Flags, test: Floats) -> Floats:
    """Each tree sees a tenth of the candidates, or more where a tenth is too few to split."""
    from sklearn.tree import DecisionTreeRegressor

    size = min(len(train), max(int(BAG_SHARE * len(train)), SMALLEST_BAG))
    scores = np.zeros(len(test))
    # On labels of 0 and 1, a regression tree is a Gini tree whose leaves hold the share of tags.
    for bag in np.random.default_rng(0).integers(len(train), size=(BAGS, size)):
        tree = DecisionTreeRegressor(min_samples_leaf=SMALLEST_LEAF, random_state=0)
        scores += tree.fit(train[bag], labels[bag]).predict(test)
    return scores / BAGS


def cut_points(values: Floats, labels: Flags) -> list[float]:
    """Fayyad and Irani's discretisation: split at the least entropy while that shortens the description."""
    distinct, slots = np.unique(values, return_inverse=True)
    classes = np.column_stack([np.bincount(slots, ~labels), np.bincount(slots, labels)])
    return _split(distinct.astype(float), classes.astype(float))


def _split(distinct: Floats, classes: Floats) -> list[float]:
    if len(distinct) < 2:
        return []
    whole = classes.sum(axis=0)
    below = classes.cumsum(axis=0)[:-1]
    above, size = whole - below, whole.sum()
    remaining = (below.sum(axis=1) * _entropy(below) + above.sum(axis=1) * _entropy(above)) / size
    best = int(remaining.argmin())
    before, left, right = (
        np.count_nonzero(part) * _entropy(part) for part in (whole, below[best], above[best])
    )
    cost = np.log2(size - 1) + np.log2(3 ** np.count_nonzero(whole) - 2) - (before - left - right)
    if _entropy(whole) - remaining[best] <= cost / size:
        return []
    cut = best + 1
    middle = float(distinct[best] + distinct[cut]) / 2
    return [*_split(distinct[:cut], classes[:cut]), middle, *_split(distinct[cut:], classes[cut:])]


def _entropy(classes: Floats) -> Floats:
    bits: Floats = entr(classes / classes.sum(axis=-1, keepdims=True)).sum(axis=-1) / np.log(2)
    return bits
