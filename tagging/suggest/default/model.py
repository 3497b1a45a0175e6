"""The default model: it scores the phrases of a text together with the tags of similar documents."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tagging.suggest.default.features import describe
from tagging.suggest.default.genres import Genres
from tagging.suggest.default.index import Memory, remember
from tagging.suggest.default.scorer import Scorer, fit_scorer
from tagging.suggest.documents import Example
from tagging.suggest.errors import SuggestionError
from tagging.suggest.language.phrases import Phrases

# Every document is counted and can be a neighbour; the scorer's few weights need no more than this many.
MOST_SCORER_DOCUMENTS = 1_500
MOST_GENRE_SCORER_DOCUMENTS = 2_500
FEWEST_OF_A_CLASS = 5
FEWEST_WITH_GENRES = 20


class Scored(NamedTuple):
    key: str
    probability: float


@dataclass(frozen=True)
class DefaultModel:
    memory: Memory
    scorer: Scorer
    """For a text alone."""
    new_phrases: bool
    """Whether a phrase that nobody has used as a tag is a candidate."""
    by_genre: tuple[Genres, Scorer] | None = None
    """For a text whose genres are known, if enough of the training documents had genres."""

    @classmethod
    def fit(cls, examples: Sequence[Example], *, new_phrases: bool) -> Self:
        memory, genres = remember(examples), Genres.of([example.genres for example in examples])
        order = np.random.default_rng(0).permutation(len(examples)).tolist()

        def fit_on(documents: list[int], *, with_genres: bool) -> Scorer | None:
            features, labels = [], list[bool]()
            for own in documents:
                example = examples[own]
                known = (genres, genres.ids(example.genres)) if with_genres else None
                described = describe(memory, example.phrases, new_phrases=new_phrases, own=own, genres=known)
                features.append(described.features)
                labels += [key in example.gold for key in described.keys]
            if min(labels.count(True), labels.count(False)) < FEWEST_OF_A_CLASS:
                return None
            return fit_scorer(np.concatenate(features), np.array(labels))

        if not (scorer := fit_on(order[:MOST_SCORER_DOCUMENTS], with_genres=False)):
            raise SuggestionError(
                "There is too little to learn from: it takes several tags that are each on several texts."
            )
        genred = [own for own in order if examples[own].genres][:MOST_GENRE_SCORER_DOCUMENTS]
        genre_scorer = fit_on(genred, with_genres=True) if len(genred) >= FEWEST_WITH_GENRES else None
        return cls(memory, scorer, new_phrases, (genres, genre_scorer) if genre_scorer else None)

    def rank(self, phrases: Phrases, genre_keys: Collection[str] = ()) -> list[Scored]:
        scorer, known = self.scorer, None
        if self.by_genre:
            genres, genre_scorer = self.by_genre
            if len(ids := genres.ids(genre_keys)):
                scorer, known = genre_scorer, (genres, ids)
        keys, features = describe(self.memory, phrases, new_phrases=self.new_phrases, genres=known)
        scored = map(Scored, keys, scorer.probabilities(features).tolist())
        return sorted(scored, key=lambda candidate: -candidate.probability)
