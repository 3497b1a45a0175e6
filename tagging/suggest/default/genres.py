"""Features from a movie's genres: how often training movies of the same genres have each tag."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tagging.suggest.default.index import TrainingIndex
from tagging.suggest.default.rules import idea
from tagging.suggest.default.sparse import Rows, largest
from tagging.suggest.language.phrases import Flags, Floats, Ints

# Smoothing: a genre's rates are pulled towards the site's, as if it had this many more average movies.
PRIOR_MOVIES = 10
# Raising the cosine of two movies' genres to this power leaves mostly those with the same mix.
MIX_POWER = 6
NEIGHBOURS = 40
GENRE_TAGS = 15


@dataclass(frozen=True, eq=False)
class Genres:
    """The genres of the training documents."""

    keys: list[str]
    document_count: int
    documents: Rows
    """Genre -> document: its weight in the unit vector of the document's genres."""
    about_films: bool

    @classmethod
    def of(cls, by_document: Sequence[Collection[str]], about_films: bool) -> Self:
        keys = sorted({key for own in by_document for key in own})
        numbers = {key: number for number, key in enumerate(keys)}
        sizes = np.array([len(own) for own in by_document])
        genres = np.array([numbers[key] for own in by_document for key in own], dtype=int)
        documents = np.repeat(np.arange(len(sizes)), sizes)
        return cls(
            keys, len(sizes), Rows.of(genres, documents, sizes[documents] ** -0.5, len(keys)), about_films
        )

    @cached_property
    def ideas(self) -> set[str]:
        return {idea(key, self.about_films) for key in self.keys}

    @cached_property
    def by_document(self) -> Rows:
        """Document -> genre."""
        genres, documents, weights = self.documents.take(np.arange(len(self.keys)))
        return Rows.of(documents, genres, weights, self.document_count)

    def ids(self, keys: Collection[str]) -> Ints:
        """Return the ids of these genres, ignoring any that no training document has."""
        return np.flatnonzero([key in keys for key in self.keys])


class GenreFeatures:
    """Compares one movie's genres with every training document except its `own`."""

    def __init__(self, index: TrainingIndex, genres: Genres, ids: Ints, own: int | None) -> None:
        self.index, self.genres, self.own = index, genres, own
        self.ideas = {idea(genres.keys[genre], genres.about_films) for genre in ids.tolist()}
        self.others = (np.arange(index.documents) != own) * 1.0
        self.own_genres = ids
        _, documents, weights = genres.documents.take(ids)
        self.cosine = np.bincount(documents, weights, index.documents) / np.sqrt(len(ids)) * self.others
        self.same_mix = self.cosine**MIX_POWER

    def usual_tags(self) -> Ints:
        """The tags that movies with this mix of genres have most."""
        alike = np.flatnonzero(self.same_mix > self.same_mix.max() / 10)
        places, tags, tagging = self.index.tags.take(alike)
        votes = np.bincount(tags, self.same_mix[alike][places] * tagging[:, 1])
        return largest(votes.astype(float), GENRE_TAGS)

    def features(self, keys: Sequence[str], ids: Ints, in_text: Flags, similarity: Floats) -> list[Floats]:
        """Return these tags' feature columns. `similarity` compares the movie's text with each document."""
        places, documents, _ = self.index.gold_documents.take(ids)

        def having(weights: Floats) -> Floats:
            return np.bincount(places, weights[documents], len(ids)).astype(float)

        with_tag = having(self.others)
        overall = (with_tag + 0.5) / self.others.sum()
        together, sizes = self._by_genre(places, documents, len(ids))
        rates = (together + PRIOR_MOVIES * overall[:, None]) / (sizes + PRIOR_MOVIES)
        best = rates[:, self.own_genres].max(axis=1)
        in_mix = (having(self.same_mix) + PRIOR_MOVIES * overall) / (self.same_mix.sum() + PRIOR_MOVIES)
        lift = np.log(in_mix / overall)
        usual = self.cosine.sum() / self.others.sum() + 1e-6
        likeness = np.log((having(self.cosine) / usual + 1) / (with_tag + 1))
        # Most movies with "zombies" are horror, which counts against the tag on a movie that is not.
        lacking = np.delete(together, self.own_genres, axis=1).max(axis=1, initial=0) / (with_tag + 1)
        both = similarity * self.cosine
        nearest, votes = largest(both, NEIGHBOURS), np.zeros(len(both))
        votes[nearest] = both[nearest] ** 2
        ideas = [idea(key, self.genres.about_films) for key in keys]
        is_own = np.array([each in self.ideas for each in ideas], bool)
        is_genre = np.array([each in self.genres.ideas for each in ideas], bool)
        return [
            np.log(best),
            np.log(best / overall),
            np.log(rates[:, self.own_genres] / overall[:, None]).mean(axis=1),
            np.log(in_mix),
            lift,
            likeness,
            lacking,
            np.sqrt(having(votes) / (votes.sum() + 1e-9)),
            1.0 * is_own,
            1.0 * (is_genre & ~is_own),
            # Genres matter less for a tag that the text mentions. A linear model needs these products to
            # learn that.
            *(column * in_text for column in (np.log(in_mix), lift, likeness, lacking)),
        ]

    def _by_genre(self, places: Ints, documents: Ints, tags: int) -> tuple[Floats, Floats]:
        """Count the other documents in each genre: those with each tag (a row per tag), and all of them."""
        count = len(self.genres.keys)
        entries, genres, _ = self.genres.by_document.take(documents)
        cells = np.bincount(places[entries] * count + genres, self.others[documents][entries], tags * count)
        sizes = np.diff(self.genres.documents.starts).astype(float)
        if self.own is not None:
            sizes[self.genres.by_document.row(self.own)[0]] -= 1
        return cells.reshape(tags, count).astype(float), sizes
