"""The paper's measures, in percent."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from statistics import fmean, harmonic_mean
from typing import NamedTuple

from tagging.suggest.documents import TagSets

TOP = 5


class Accuracy(NamedTuple):
    precision: float
    recall: float
    f: float


def accuracy(suggested: Sequence[Collection[str]], gold: Sequence[frozenset[str]]) -> Accuracy:
    """Precision and recall are averaged over documents. A list shorter than five counts the rest as wrong."""
    hits = [len(right.intersection(keys)) for keys, right in zip(suggested, gold, strict=True)]
    precision = 100 * fmean(hits) / TOP
    recall = 100 * fmean(hit / len(right) for hit, right in zip(hits, gold, strict=True))
    return Accuracy(precision, recall, float(harmonic_mean([precision, recall])))


def consistency(one: Collection[str], other: Collection[str]) -> float:
    return 200 * len(set(one).intersection(other)) / (len(one) + len(other))


def consistency_with_taggers(suggested: Sequence[Collection[str]], corpus: Sequence[TagSets]) -> float:
    return _mean_over_taggers(
        (tagger, consistency(keys, theirs))
        for keys, tag_sets in zip(suggested, corpus, strict=True)
        for tagger, theirs in tag_sets.items()
    )


def consistency_between_taggers(corpus: Sequence[TagSets]) -> float:
    return _mean_over_taggers(
        (tagger, fmean(consistency(own, theirs) for other, theirs in tag_sets.items() if other != tagger))
        for tag_sets in corpus
        if len(tag_sets) > 1
        for tagger, own in tag_sets.items()
    )


def _mean_over_taggers(values: Iterable[tuple[Hashable, float]]) -> float:
    by_tagger = defaultdict(list)
    for tagger, value in values:
        by_tagger[tagger].append(value)
    return fmean(map(fmean, by_tagger.values()))
