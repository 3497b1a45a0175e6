"""The default model: it scores the phrases of a text together with the tags of similar documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tagging.suggest.candidates import Phrases
from tagging.suggest.documents import Example
from tagging.suggest.errors import SuggestionError
from tagging.suggest.features import describe
from tagging.suggest.memory import Memory, remember
from tagging.suggest.scorer import Scorer, fit_scorer

# Every document is counted and can be a neighbour; the scorer's few weights need no more than this many.
MOST_SCORER_DOCUMENTS = 1_500
FEWEST_OF_A_CLASS = 5


class Scored(NamedTuple):
    key: str
    probability: float


@dataclass(frozen=True)
class DefaultModel:
    memory: Memory
    scorer: Scorer
    new_phrases: bool
    """Whether a phrase that nobody has used as a tag is a candidate."""

    @classmethod
    def fit(cls, examples: Sequence[Example], *, new_phrases: bool) -> Self:
        memory = remember(examples)
        features, labels = [], list[bool]()
        for own in np.random.default_rng(0).permutation(len(examples))[:MOST_SCORER_DOCUMENTS].tolist():
            described = describe(memory, examples[own].phrases, new_phrases=new_phrases, own=own)
            features.append(described.features)
            labels += [key in examples[own].gold for key in described.keys]
        if min(labels.count(True), labels.count(False)) < FEWEST_OF_A_CLASS:
            raise SuggestionError(
                "There is too little to learn from: it takes several tags that are each on several texts."
            )
        return cls(memory, fit_scorer(np.concatenate(features), np.array(labels)), new_phrases)

    def rank(self, phrases: Phrases) -> list[Scored]:
        keys, features = describe(self.memory, phrases, new_phrases=self.new_phrases)
        scored = map(Scored, keys, self.scorer.probabilities(features).tolist())
        return sorted(scored, key=lambda candidate: -candidate.probability)
