"""An index of the training documents, from which any one document's share can be subtracted."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tagging.suggest.default.sparse import Rows, largest, look_up
from tagging.suggest.documents import Example, usage_by_member, votes
from tagging.suggest.language.phrases import Flags, Floats, Ints, Phrases

VECTOR_WORDS = 200
CUE_WORDS = 60
CUE_PRIOR = 5
LEAST_CUE_DOCUMENTS = 3
LEAST_CUE_STRENGTH = 0.05
COMMON_TAGS = 10


class Counts(NamedTuple):
    """For each phrase, sums over the training documents."""

    present: Floats
    prominence: Floats
    tagged: Floats
    gold: Floats
    applications: Floats
    members: Floats
    tagged_present: Floats
    gold_present: Floats
    tagged_prominence: Floats
    squared_prominence: Floats
    applied_prominence: Floats


def counts_of(prominence: Floats, tagging: Floats) -> Floats:
    """One document's contribution to Counts, given its row of TrainingIndex.tags."""
    taggers, gold, sole_members = tagging.T
    present, tagged = prominence > 0, taggers > 0
    columns = Counts(
        present=present * 1.0,
        prominence=prominence,
        tagged=tagged * 1.0,
        gold=gold,
        applications=taggers,
        members=sole_members,
        tagged_present=1.0 * tagged * present,
        gold_present=gold * present,
        tagged_prominence=tagged * prominence,
        squared_prominence=prominence**2,
        applied_prominence=np.minimum(taggers, 3) * prominence,
    )
    return np.array(columns).T


def prominence_of(phrases: Phrases) -> Floats:
    """Each phrase's count relative to the commonest phrase's, so that texts of any length compare."""
    prominence: Floats = np.sqrt(phrases.count / phrases.count.max(initial=1))
    return prominence


def cue_strength(together: Floats, cue_documents: Floats) -> Floats:
    """How well a word (a cue) predicts a tag: the smoothed share of its documents that have the tag."""
    strength = together / (cue_documents + CUE_PRIOR)
    return np.where((together >= LEAST_CUE_DOCUMENTS) & (strength >= LEAST_CUE_STRENGTH), strength, 0)


@dataclass(frozen=True, eq=False)
class TrainingIndex:
    keys: list[str]
    """A phrase's id is its index in this list. Id 0 is used for every unknown phrase."""
    counts: Floats
    tag_words: Floats
    """For each word, the number of documents that have it in a tag."""
    cue_documents: Floats
    tags: Rows
    """Document -> tag: its taggers, whether it is gold, and the members who used it nowhere else."""
    postings: Rows
    """Word -> document: its weight in the document's unit vector."""
    cues: Rows
    """Word -> gold tag: documents that have both."""

    @property
    def documents(self) -> int:
        return len(self.tags.starts) - 1

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {key: number for number, key in enumerate(self.keys)}

    @cached_property
    def totals(self) -> Counts:
        return Counts(*self.counts.T)

    @cached_property
    def common_tags(self) -> Ints:
        return largest(self.totals.gold, COMMON_TAGS)

    @cached_property
    def gold_documents(self) -> Rows:
        """Gold tag -> document."""
        documents, tags, tagging = self.tags.take(np.arange(self.documents))
        gold = tagging[:, 1] > 0
        return Rows.of(tags[gold], documents[gold], tagging[gold, 0], len(self.keys))

    def ids(self, keys: Iterable[str]) -> Ints:
        known = self._ids.get
        return np.array([known(key, 0) for key in keys], dtype=np.intp)

    def words_of(self, tags: Ints) -> Ints:
        return np.sort(self.ids({word for tag in tags.tolist() for word in self.keys[tag].split()}))

    def vector(self, phrases: Phrases, ids: Ints) -> tuple[Ints, Floats]:
        """Return the text's most important words, best first, and their normalised TFxIDF weights."""
        rarity = np.log((self.documents + 1) / np.maximum(self.totals.present[ids], 1))
        weights = (1 + np.log(phrases.count)) * rarity * (phrases.length == 1)
        # The names in a cast list are rare words, but say little about the subject.
        weights *= 1 - phrases.inside_name / 2
        best = largest(weights, VECTOR_WORDS)
        return ids[best], weights[best] / np.linalg.norm(weights[best])

    def similarities(self, words: Ints, weights: Floats) -> Floats:
        places, documents, values = self.postings.take(words)
        return np.bincount(documents, values * weights[places], self.documents).astype(float)


def build_index(examples: Sequence[Example]) -> TrainingIndex:
    usage = usage_by_member(example.tag_sets for example in examples)
    keys = _phrase_keys(examples, usage)
    size = len(keys)
    nothing = Rows.of(np.zeros(0, int), np.zeros(0, int), np.zeros(0), size)
    numbers = {key: number for number, key in enumerate(keys)}
    entries = [
        (document, numbers[key], taggers, key in example.gold, _sole_members(key, example, usage[key]))
        for document, example in enumerate(examples)
        for key, taggers in votes(example.tag_sets).items()
    ]
    table = np.array(entries)
    tags = Rows.of(table[:, 0], table[:, 1], table[:, 2:], len(examples))
    counts = np.zeros((size, len(Counts._fields)), np.float32)
    index = TrainingIndex(keys, counts, np.zeros(size, np.float32), np.zeros(size), tags, nothing, nothing)
    ids = [index.ids(example.phrases.keys) for example in examples]
    for document, example in enumerate(examples):
        _count(index, document, ids[document], prominence_of(example.phrases))
    index.totals.members[index.ids(usage)] = [len(members) for members in usage.values()]
    counts[0] = 0
    vectors = [index.vector(example.phrases, own) for example, own in zip(examples, ids, strict=True)]
    return _with_word_indexes(index, vectors)


def _phrase_keys(examples: Sequence[Example], tags: Iterable[str]) -> list[str]:
    seen = Counter(key for example in examples for key in example.phrases.keys)
    keys = {key for key, documents in seen.items() if documents > 1 or " " not in key}
    return sorted(keys.union([""], tags, (word for tag in tags for word in tag.split())))


def _sole_members(key: str, example: Example, usage: Counter[Hashable]) -> int:
    return sum(key in keys and usage[member] == 1 for member, keys in example.tag_sets.items())


def _count(index: TrainingIndex, document: int, ids: Ints, prominence: Floats) -> None:
    tags, tagging = index.tags.row(document)
    both, order = np.union1d(ids, tags), np.argsort(ids)
    index.counts[both] += counts_of(
        look_up(both, ids[order], prominence[order]), look_up(both, tags, tagging)
    )
    index.tag_words[index.words_of(tags)] += 1


def _with_word_indexes(index: TrainingIndex, vectors: Sequence[tuple[Ints, Floats]]) -> TrainingIndex:
    from scipy.sparse import csr_array

    size, shape = len(index.keys), (len(index.keys), index.documents)
    words, weights = (np.concatenate(part) for part in zip(*vectors, strict=True))
    documents = np.repeat(np.arange(index.documents), [len(own) for own, _ in vectors])
    is_cue: Flags = np.concatenate([np.arange(len(own)) < CUE_WORDS for own, _ in vectors])
    cue_documents = np.bincount(words[is_cue], minlength=size).astype(np.float32)
    cued = csr_array((np.ones(is_cue.sum(), np.float32), (words[is_cue], documents[is_cue])), shape)
    starts, columns, taggers = index.gold_documents
    together = (cued @ csr_array((np.ones_like(taggers), columns, starts), shape).T).tocoo()
    # Leaving a document out can lower a word's count by one, and so lift a pair over the threshold.
    strong = cue_strength(together.data, cue_documents[together.row] - 1) > 0
    return replace(
        index,
        cue_documents=cue_documents,
        postings=Rows.of(words, documents, weights, size),
        cues=Rows.of(together.row[strong], together.col[strong], together.data[strong], size),
    )
