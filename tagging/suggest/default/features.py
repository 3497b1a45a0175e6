"""Computes the default model's candidates and features.

If the text is one of the training documents, that document is left out of every count. This happens both in
training and when suggesting for a movie that already has tags, so the features mean the same in both.
"""

from typing import NamedTuple

import numpy as np

from tagging.suggest.default.genres import GenreFeatures, Genres
from tagging.suggest.default.index import (
    CUE_WORDS,
    Counts,
    TrainingIndex,
    counts_of,
    cue_strength,
    prominence_of,
)
from tagging.suggest.default.sparse import among, largest, look_up
from tagging.suggest.language.phrases import Floats, Ints, Phrases

SAME_TEXT = 0.8
NEIGHBOURS = (5, 20, 80)
NEW_PHRASES = 80
KNOWN_PHRASES = 100
ABSENT_TAGS = 25


class Candidates(NamedTuple):
    keys: list[str]
    features: Floats


def describe(
    index: TrainingIndex,
    phrases: Phrases,
    *,
    new_phrases: bool,
    own: int | None = None,
    genres: tuple[Genres, Ints] | None = None,
) -> Candidates:
    """Return a text's candidates, with a row of features for each.

    `own` is the text's index among the training documents. If it is None, a training document with nearly the
    same words is taken to be the text. `genres` holds the training documents' genres and the ids of the
    text's genres, which add more candidates and features.
    """
    text = _TextFeatures(index, phrases, own)
    by_genre = GenreFeatures(index, *genres, text.own) if genres else None
    places, absent = text.candidates(new_phrases, by_genre)
    keys = [phrases.keys[place] for place in places.tolist()] + [index.keys[tag] for tag in absent.tolist()]
    ids = np.concatenate([text.ids[places], absent])

    def of_text(values: Floats) -> Floats:
        return np.concatenate([values[places], np.zeros(len(absent))])

    prominence = of_text(text.prominence)
    columns = [
        *map(of_text, text.text_features()),
        *_history_features(text.counts(ids, prominence), prominence, text.others),
        *text.word_features(keys, of_text(phrases.count)),
        *text.neighbour_features(ids),
        *(by_genre.features(keys, ids, prominence > 0, text.similarity) if by_genre else ()),
    ]
    return Candidates(keys, np.array(columns, dtype=np.float32).T)


def _history_features(counts: Counts, prominence: Floats, documents: int) -> list[Floats]:
    """Features of how often each phrase occurred and was used as a tag in the other documents."""
    tagged_absent = np.maximum(counts.tagged - counts.tagged_present, 0)
    when_tagged = (counts.tagged_prominence + 0.3) / (counts.tagged_present + 1)
    tag_rate = (counts.tagged_prominence + 0.02) / (counts.prominence + 1)
    usual = (counts.squared_prominence + 0.1) / (counts.prominence + 0.4)
    slope = (counts.applied_prominence + 0.05) / (counts.squared_prominence + 0.5)
    return [
        np.log1p(counts.gold),
        np.log1p(counts.tagged),
        np.log1p(counts.members),
        np.log1p(counts.present),
        (counts.gold + 0.3) / (counts.tagged + 1),
        np.log((counts.gold_present + 0.05) / (counts.present + 2)),
        np.log((counts.tagged_present + 0.1) / (counts.present + 2)),
        np.log((tagged_absent + 0.1) / (np.maximum(documents - counts.present, 0) + 2)),
        np.log(tag_rate),
        np.sqrt(tag_rate * prominence),
        np.log((prominence + 0.05) / when_tagged),
        np.log((counts.applications + 1) / (counts.tagged + 1)),
        np.log(usual),
        np.log((prominence + 0.05) / usual),
        np.sqrt(prominence * slope),
        np.log(slope),
    ]


class _TextFeatures:
    """Compares one text with every training document except itself."""

    def __init__(self, index: TrainingIndex, phrases: Phrases, own: int | None) -> None:
        self.index, self.phrases = index, phrases
        self.ids = index.ids(phrases.keys)
        self.prominence = prominence_of(phrases)
        words, weights = index.vector(phrases, self.ids)
        self.similarity = index.similarities(words, weights)
        if own is None and self.similarity.max() >= SAME_TEXT:
            own = int(self.similarity.argmax())
        self.similarity[self.similarity >= SAME_TEXT] = 0
        self.own, self.is_known = own, own is not None
        self.others = index.documents - self.is_known
        self.own_tags: tuple[Ints, Floats] = np.zeros(0, int), np.zeros((0, 3))
        if own is not None:
            self.similarity[own] = 0
            self.own_tags = index.tags.row(own)
        self.text_counts = self.counts(self.ids, self.prominence)
        rarity = np.log((self.others + 2) / (np.maximum(self.text_counts.present, 1) + 1))
        self.tfidf = phrases.count * rarity
        self.voted, self.votes = self._neighbour_votes()
        self.cued, self.cues = self._cued_tags(words[:CUE_WORDS])

    def counts(self, ids: Ints, prominence: Floats) -> Counts:
        own = counts_of(prominence, look_up(ids, *self.own_tags)) if self.is_known else 0
        return Counts(*np.maximum(self.index.counts[ids] - own, 0).T)

    def candidates(self, new_phrases: bool, by_genre: GenreFeatures | None) -> tuple[Ints, Ints]:
        """Return the indexes of candidate phrases in the text, and the ids of candidate tags not in it."""
        related = [
            self.voted[largest(self.votes[:, 1] + self.votes[:, 2], ABSENT_TAGS)],
            self.cued[largest(self.cues[:, 1], ABSENT_TAGS)],
            self.index.common_tags,
            *([by_genre.usual_tags()] if by_genre else []),
        ]
        tags = np.array(sorted(set(np.concatenate(related).tolist())), dtype=int)
        tags = tags[self.index.totals.tagged[tags] > among(tags, self.own_tags[0])]
        chosen = among(self.ids, tags)
        chosen[largest(self.phrases.count * np.log1p(self.text_counts.tagged), KNOWN_PHRASES)] = True
        if new_phrases:
            chosen[largest(self.tfidf * (1 + (self.phrases.opening > 0)), NEW_PHRASES)] = True
        return np.flatnonzero(chosen), tags[~among(tags, np.sort(self.ids))]

    def text_features(self) -> list[Floats]:
        """Counts, ranks and positions. Each is zero for a tag that is absent from the text."""
        phrases = self.phrases
        return [
            np.ones(len(self.ids)),
            np.log1p(phrases.count),
            self.prominence,
            np.sqrt(self.tfidf / self.tfidf.max(initial=1e-9)),
            _rank_score(self.tfidf),
            _rank_score(phrases.count * (self.text_counts.tagged > 0)),
            1 / np.log2(phrases.first + 4),
            1 - phrases.first / phrases.words,
            (phrases.last - phrases.first) / phrases.words,
            phrases.tenths / 10,
            np.log1p(phrases.opening),
            phrases.capitalised,
            phrases.inside_name,
            phrases.starts_phrase,
            phrases.ends_phrase,
            phrases.subsumed,
        ]

    def word_features(self, keys: list[str], count: Floats) -> list[Floats]:
        """Features of a phrase's single words, which help with a phrase that was never used as a tag."""
        split = [key.split() for key in keys]
        sizes = np.array([len(words) for words in split], dtype=int)
        starts, words = sizes.cumsum() - sizes, [word for words in split for word in words]
        ids = self.index.ids(words)
        own = among(ids, self.index.words_of(self.own_tags[0]))
        in_tags = np.log1p(np.maximum(self.index.tag_words[ids] - own, 0))
        counted = dict(zip(self.phrases.keys, self.phrases.count.tolist(), strict=True))
        in_text = np.array([counted.get(word, 0.0) for word in words])
        rarest = np.minimum.reduceat(in_text, starts)
        return [
            np.minimum(sizes, 4),
            np.minimum.reduceat(in_tags, starts),
            np.maximum.reduceat(in_tags, starts),
            np.sqrt(rarest / self.phrases.count.max(initial=1)),
            np.sqrt(np.maximum.reduceat(in_text, starts) / self.phrases.count.max(initial=1)),
            count / (np.maximum(rarest, count) + 1),
        ]

    def neighbour_features(self, ids: Ints) -> list[Floats]:
        """Features from similar documents' tags, cue words, and similarity to each tag's documents."""
        places, documents, _ = self.index.gold_documents.take(ids)
        similarity = self.similarity[documents]
        usual = self.similarity.sum() / self.others + 1e-6
        with_tag = np.bincount(places, minlength=len(ids)) - look_up(ids, *self.own_tags)[:, 1]
        likeness = (np.bincount(places, similarity, len(ids)) / usual + 2) / (with_tag + 2)
        return [
            *np.sqrt(look_up(ids, self.voted, self.votes)).T,
            *np.sqrt(look_up(ids, self.cued, self.cues)).T,
            np.log(likeness),
        ]

    def _neighbour_votes(self) -> tuple[Ints, Floats]:
        nearest = largest(self.similarity, max(NEIGHBOURS))
        weights = self.similarity[nearest] ** 2
        places, tags, tagging = self.index.tags.take(nearest)
        voted, slots = np.unique(tags, return_inverse=True)
        taggers, gold, _ = tagging.T
        vote = weights[places] * (gold + np.log1p(taggers) / 2)
        shares = [
            np.bincount(slots, vote * (places < size), len(voted)) / (weights[:size].sum() + 1e-9)
            for size in NEIGHBOURS
        ]
        return voted, np.column_stack(shares)

    def _cued_tags(self, words: Ints) -> tuple[Ints, Floats]:
        """For each tag, the strongest cue among the words, and the sum of the squared strengths."""
        places, tags, together = self.index.cues.take(words)
        others = np.maximum(self.index.cue_documents[words] - self.is_known, 0)
        strength = cue_strength(together - look_up(tags, *self.own_tags)[:, 1], others[places])
        cued, slots = np.unique(tags, return_inverse=True)
        strongest = np.zeros(len(cued))
        np.maximum.at(strongest, slots, strength)
        return cued, np.column_stack([strongest, np.bincount(slots, strength**2, len(cued))])


def _rank_score(values: Floats) -> Floats:
    """1 for the largest value, falling slowly with rank; equal values share the worst of their ranks."""
    ranks = len(values) - np.searchsorted(np.sort(values), values)
    return 1 / np.log2(ranks + 1)
