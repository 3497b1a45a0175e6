"""Cross-validation with the paper's measures, in percent. No model sees a test document's tags."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, harmonic_mean
from typing import NamedTuple

import numpy as np

from tagging.suggest.default.model import DefaultModel
from tagging.suggest.documents import Document, Example, TagSets, agreed_tags, make_examples
from tagging.suggest.errors import SuggestionError
from tagging.suggest.language.phrases import Flags, Floats, Phrases
from tagging.suggest.paper.maui import WIKIPEDIA_FEATURES, Frequencies, candidate_keys, columns
from tagging.suggest.paper.models import Model, Score
from tagging.suggest.wikipedia.index import WikipediaIndex

TOP = 5

FOLDS = 10

Suggested = list[list[str]]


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


class Evaluation(NamedTuple):
    documents: int
    left_out: int
    tagger_consistency: float
    scores: dict[str, Score]


@dataclass(frozen=True)
class Fold:
    train: Sequence[Example]
    test: Sequence[Phrases]
    wikipedia: Mapping[Phrases, Floats]

    def suggest(self, model: Model) -> Suggested:
        if model.learner is None:
            default = DefaultModel.fit(self.train, new_phrases=True)
            return [[scored.key for scored in default.rank(phrases)[:TOP]] for phrases in self.test]
        train, labels, tests = self._maui_tables
        used, test = columns(model.features), np.concatenate(tests)
        if not len(test):
            return [[] for _ in tests]
        scores = model.learner(model.features, train[:, used], labels, test[:, used])
        ends = np.cumsum([len(table) for table in tests])[:-1]
        return list(map(_best, self.test, np.split(scores, ends), tests))

    @cached_property
    def _maui_tables(self) -> tuple[Floats, Flags, list[Floats]]:
        counts = Frequencies.of(self.train)
        labels = np.array([key in one.gold for one in self.train for key in candidate_keys(one.phrases)])
        if not labels.any() or labels.all():
            raise SuggestionError(
                "There is too little to learn from: the agreed tags must occur in the texts."
            )
        train = [
            counts.features(one.phrases, self.wikipedia.get(one.phrases), one.gold) for one in self.train
        ]
        tests = [counts.features(phrases, self.wikipedia.get(phrases), None) for phrases in self.test]
        return np.concatenate(train), labels, tests


def _best(phrases: Phrases, scores: Floats, features: Floats) -> list[str]:
    """As in Kea, TFxIDF breaks ties."""
    keys = candidate_keys(phrases)
    return [keys[place] for place in np.lexsort((-features[:, 0], -scores))[:TOP]]


def split(size: int, folds: int, seed: int) -> list[list[int]]:
    """The test documents of each fold."""
    return [part.tolist() for part in np.array_split(np.random.default_rng(seed).permutation(size), folds)]


def cross_validate(
    examples: Sequence[Example],
    models: Sequence[Model],
    *,
    seed: int,
    wikipedia: Mapping[Phrases, Floats],
    after_fold: Callable[[], object] = lambda: None,
) -> dict[Model, Suggested]:
    """Each model's top five for every document, made while that document was held out."""
    suggested: dict[Model, Suggested] = {model: [[] for _ in examples] for model in models}
    for held_out in split(len(examples), FOLDS, seed):
        train = [examples[place] for place in np.setdiff1d(np.arange(len(examples)), held_out)]
        fold = Fold(train, [examples[place].phrases for place in held_out], wikipedia)
        for model, lists in suggested.items():
            for place, keys in zip(held_out, fold.suggest(model), strict=True):
                lists[place] = keys
        after_fold()
    return suggested


def as_run(model: Model, *, has_wikipedia: bool) -> Model:
    """Drop the features that can't be computed. Models that become identical are then run only once."""
    missing = () if has_wikipedia else WIKIPEDIA_FEATURES
    return Model(model.learner, tuple(feature for feature in model.features if feature not in missing))


def evaluate(
    documents: Sequence[Document],
    models: Mapping[str, Model],
    *,
    shuffles: int,
    index: WikipediaIndex | None = None,
    after_fold: Callable[[], object] = lambda: None,
) -> Evaluation:
    """Ten folds on the tags that two taggers agreed on; each figure is the mean over the shuffles."""
    examples = make_examples(documents, agreed_tags)
    if len(examples) < FOLDS:
        raise SuggestionError(
            f"Ten folds need {FOLDS} documents with a tag that two taggers agree on. "
            f"Of these {len(documents)}, {len(examples)} have one."
        )
    wikipedia = (
        {one.phrases: index.features(candidate_keys(one.phrases)) for one in examples} if index else {}
    )
    run = {name: as_run(model, has_wikipedia=index is not None) for name, model in models.items()}
    rounds = [
        cross_validate(examples, list(run.values()), seed=seed, wikipedia=wikipedia, after_fold=after_fold)
        for seed in range(shuffles)
    ]
    scores = {name: _mean_score([one[model] for one in rounds], examples) for name, model in run.items()}
    between = consistency_between_taggers([example.tag_sets for example in examples])
    return Evaluation(len(examples), len(documents) - len(examples), between, scores)


def _mean_score(rounds: Sequence[Suggested], examples: Sequence[Example]) -> Score:
    gold, corpus = [one.gold for one in examples], [one.tag_sets for one in examples]
    scores = [(*accuracy(lists, gold), consistency_with_taggers(lists, corpus)) for lists in rounds]
    return Score(*np.mean(scores, axis=0).tolist())
