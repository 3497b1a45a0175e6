"""Finds the phrases of a text that could be tags, with their counts and positions."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tagging.suggest.language.words import Word, tokens

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]

MAX_WORDS = 3
SHORT_TEXT_WORDS = 500
OPENING_WORDS = 200


@dataclass(frozen=True, eq=False)
class Phrases:
    """A text's phrases, with one entry per phrase in `keys` and in each array.

    A phrase of several words that occurs only once is dropped, unless it occurs early in the text.
    """

    words: int
    keys: list[str]
    dropped: list[str]
    """The keys of the dropped phrases, which still count towards document frequency."""
    count: Floats
    first: Floats
    last: Floats
    length: Floats
    opening: Floats
    """Occurrences in the opening words: the title and abstract, where there are any."""
    tenths: Floats
    """How many tenths of the text hold it."""
    capitalised: Floats
    """This field and the next three are shares of the phrase's occurrences."""
    inside_name: Floats
    starts_phrase: Floats
    ends_phrase: Floats
    subsumed: Floats
    """The share of its occurrences that the commonest longer phrase around it accounts for."""

    @property
    def is_candidate(self) -> Flags:
        """Maui's rule: seen twice, or once in a short text."""
        return self.count >= (1 if self.words <= SHORT_TEXT_WORDS else 2)


def runs(words: Sequence[Word | None]) -> Iterator[tuple[str, int, int]]:
    """Yield the key, start and end of each run of up to three words with no stop word at either end."""
    for start, head in enumerate(words):
        if not head or not head.stem:
            continue
        stems = []
        for end, word in enumerate(words[start : start + MAX_WORDS], start):
            if not word:
                break
            if word.stem:
                stems.append(word.stem)
                yield " ".join(sorted(stems)), start, end


def find_phrases(text: str) -> Phrases:
    words = [None, *tokens(text), None]
    numbers: dict[str, int] = {}
    found = [(numbers.setdefault(key, len(numbers)), start, end) for key, start, end in runs(words)]
    phrase, start, end = np.array(found, dtype=np.intp).reshape(-1, 3).T
    is_word = np.array([word is not None for word in words])
    content = np.array([bool(word and word.stem) for word in words])
    capital = content & np.array([bool(word and word.capitalised) for word in words])
    total = max(int(is_word.sum()), 1)
    offset = (is_word.cumsum() - 1)[start]

    count = np.bincount(phrase)
    order = np.argsort(phrase, kind="stable")
    first, last = order[count.cumsum() - count], order[count.cumsum() - 1]
    length = (end - start + 1)[first]
    keep = (count > 1) | (length == 1) | (offset[first] < SHORT_TEXT_WORDS)
    dropped = [sys.intern(key) for key in compress(numbers, (~keep).tolist())]
    keep &= np.array([_could_be_tag(key) for key in numbers], dtype=bool)
    named = capital[start] & capital[end]
    columns = {
        "count": count,
        "first": offset[first],
        "last": offset[last],
        "length": length,
        "opening": np.bincount(phrase, offset < OPENING_WORDS),
        "tenths": np.bincount(np.unique(phrase * 10 + offset * 10 // total) // 10),
        "capitalised": np.bincount(phrase, named) / count,
        "inside_name": np.bincount(phrase, named & (capital[start - 1] | capital[end + 1])) / count,
        "starts_phrase": np.bincount(phrase, ~content[start - 1]) / count,
        "ends_phrase": np.bincount(phrase, ~content[end + 1]) / count,
        "subsumed": _commonest_extension(phrase, start, end, count) / count,
    }
    keys = [sys.intern(key) for key, kept in zip(numbers, keep.tolist(), strict=True) if kept]
    return Phrases(
        total, keys, dropped, **{name: values[keep].astype(np.float32) for name, values in columns.items()}
    )


def _commonest_extension(phrase: Ints, start: Ints, end: Ints, count: Ints) -> Ints:
    """For each phrase, count how often the commonest longer phrase that contains it is repeated."""
    size = end - start
    repeats = np.zeros((MAX_WORDS + 1, end.max(initial=0) + MAX_WORDS + 1), dtype=int)
    repeats[size, start] = count[phrase] - 1
    around = np.zeros_like(repeats)
    for longer in range(MAX_WORDS - 1, 0, -1):
        best = np.maximum(repeats[longer], around[longer])
        around[longer - 1] = np.maximum(best, np.roll(best, 1))
    commonest = np.zeros_like(count)
    np.maximum.at(commonest, phrase, around[size, start])
    return commonest


def _could_be_tag(key: str) -> bool:
    return len(key) > 1 and not key.replace(" ", "").isdigit()
