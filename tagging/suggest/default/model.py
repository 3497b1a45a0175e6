"""The default model: it scores the phrases of a text together with the tags of similar documents."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tagging.suggest.default.features import describe
from tagging.suggest.default.genres import Genres
from tagging.suggest.default.index import TrainingIndex, build_index
from tagging.suggest.default.scorer import Scorer, fit_scorer
from tagging.suggest.documents import Example
from tagging.suggest.errors import SuggestionError
from tagging.suggest.language.phrases import Phrases

# All documents go into the index, but a sample of this size is enough to fit the scorer.
MOST_SCORER_DOCUMENTS = 1_500
MOST_GENRE_SCORER_DOCUMENTS = 2_500
FEWEST_OF_A_CLASS = 5
FEWEST_WITH_GENRES = 20


class Scored(NamedTuple):
    key: str
    probability: float


@dataclass(frozen=True)
class DefaultModel:
    index: TrainingIndex
    scorer: Scorer
    """The scorer for a text without genres."""
    new_phrases: bool
    """Whether a phrase that nobody has used as a tag is a candidate."""
    by_genre: tuple[Genres, Scorer] | None = None
    """The scorer for a text with genres. It is None if too few training documents had genres."""

    @classmethod
    def fit(cls, examples: Sequence[Example], *, new_phrases: bool) -> Self:
        index, genres = build_index(examples), Genres.of([example.genres for example in examples])
        order = np.random.default_rng(0).permutation(len(examples)).tolist()

        def fit_on(documents: list[int], *, with_genres: bool) -> Scorer | None:
            features, labels = [], list[bool]()
            for own in documents:
                example = examples[own]
                known = (genres, genres.ids(example.genres)) if with_genres else None
                described = describe(index, example.phrases, new_phrases=new_phrases, own=own, genres=known)
                features.append(described.features)
                labels += [key in example.gold for key in described.keys]
            if min(labels.count(True), labels.count(False)) < FEWEST_OF_A_CLASS:
                return None
            return fit_scorer(np.concatenate(features), np.array(labels))

        if not (scorer := fit_on(order[:MOST_SCORER_DOCUMENTS], with_genres=False)):
            raise SuggestionError(
                "There is too little to learn from: it takes several tags that are each on several texts."
            )
        with_known_genres = [own for own in order if examples[own].genres][:MOST_GENRE_SCORER_DOCUMENTS]
        genre_scorer = (
            fit_on(with_known_genres, with_genres=True)
            if len(with_known_genres) >= FEWEST_WITH_GENRES
            else None
        )
        return cls(index, scorer, new_phrases, (genres, genre_scorer) if genre_scorer else None)

    def rank(self, phrases: Phrases, genre_keys: Collection[str] = ()) -> list[Scored]:
        scorer, known = self.scorer, None
        if self.by_genre:
            genres, genre_scorer = self.by_genre
            if len(ids := genres.ids(genre_keys)):
                scorer, known = genre_scorer, (genres, ids)
        keys, features = describe(self.index, phrases, new_phrases=self.new_phrases, genres=known)
        scored = map(Scored, keys, scorer.probabilities(features).tolist())
        return sorted(scored, key=lambda candidate: -candidate.probability)
