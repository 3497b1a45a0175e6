"""How closely a title matches what someone typed."""

from collections.abc import Iterable
from enum import IntEnum, auto
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz import fuzz, process

from tagging.text.spelling import Word, title_words
from tagging.text.titles import forms_in, parse_title

# The least likeness, of 100, to what was meant: of one word, a whole name, and the start of a name.
MISSPELT, NEAR_NAME, NEAR_START = 75, 68, 80


class Closeness(IntEnum):
    """The best first."""

    NAME = auto()
    NAME_BUT_FOR_SMALL_WORDS = auto()
    PHRASE = auto()
    WORDS = auto()
    STARTS = auto()
    STARTS_RUN_TOGETHER = auto()
    # In the rest, one typed word is astray.
    MISSPELT_WORD = auto()
    NAME_AND_A_STRAY = auto()
    WORDS_AND_A_STRAY = auto()

    @property
    def has_every_word(self) -> bool:
        return self < Closeness.MISSPELT_WORD


class Reading(NamedTuple):
    """A way to read all that was typed."""

    phrase: str
    year: str  # that the movie must have, if the last word is taken for it
    as_a_name: Closeness


class TypedTitle:
    def __init__(self, typed: str) -> None:
        title = parse_title(typed)
        every_word = title_words(f"{title.name} {title.year or ''}")
        self.words = [word for word in every_word if not word.is_small]
        self.written = [word.written for word in every_word]
        standard = [word.standard for word in self.words]
        has_year = len(standard) > 1 and len(standard[-1]) == 4 and self.written[-1].isdecimal()
        self.without_year = " ".join(self.written[:-1] if has_year else self.written)
        as_standard = Closeness.NAME if self.words == every_word else Closeness.NAME_BUT_FOR_SMALL_WORDS
        readings = []
        for words, as_a_name in ((self.written, Closeness.NAME), (standard, as_standard)):
            readings.append(Reading(" ".join(words), "", as_a_name))
            if has_year:
                readings.append(Reading(" ".join(words[:-1]), words[-1], as_a_name))
        self.readings = list(dict.fromkeys(readings))
        self.names_but_for_a_word = _each_left_out(standard)
        if has_year:
            # The year alone is no name: "matrix 1984" does not mean the film 1984.
            self.names_but_for_a_word |= _each_left_out(standard[:-1])
            self.names_but_for_a_word.discard(standard[-1])

    def closeness(self, search_text: str, year: int | None) -> Closeness | None:
        joined, its_year = search_text.replace(" ", ""), str(year)
        readings = [reading for reading in self.readings if reading.year in ("", its_year)]
        for reading in readings:
            if f"|{reading.phrase.replace(' ', '')}|" in joined:
                return reading.as_a_name
        as_phrases = [_fit(reading.phrase, search_text, joined) for reading in readings]
        if Closeness.WORDS in as_phrases:
            return Closeness.PHRASE
        fits = {word: _word_fit(word, search_text, joined, its_year) for word in self.words}
        missing = [word for word, fit in fits.items() if not fit]
        if not missing:
            return max(filter(None, fits.values()))
        if as_phrases[0]:
            return as_phrases[0]
        is_one_astray = len(missing) == 1 < len(fits)
        if is_one_astray and self._is_misspelt(missing[0].written, search_text):
            return Closeness.MISSPELT_WORD
        if any(f"|{name}|" in joined for name in self.names_but_for_a_word):
            return Closeness.NAME_AND_A_STRAY
        if is_one_astray and _tell_a_title(word for word in fits if fits[word]):
            return Closeness.WORDS_AND_A_STRAY
        return None

    def likeness(self, search_text: str) -> float:
        """Up to 100, letter by letter, to a name of the movie or to its start. 0 unless it is near."""
        phrase, names = self.without_year, forms_in(search_text)
        length = phrase.count(" ") + 1
        starts = [" ".join(name.split()[:length]) for name in names]
        whole = process.extractOne(phrase, names, scorer=fuzz.ratio, score_cutoff=NEAR_NAME)
        start = process.extractOne(phrase, starts, scorer=fuzz.ratio, score_cutoff=NEAR_START)
        return max(whole[1] if whole else 0, start[1] - (NEAR_START - NEAR_NAME) if start else 0)

    def _is_misspelt(self, word: str, search_text: str) -> bool:
        """Whether it reads like a word of the title that was not typed as well."""
        untyped = set(search_text.split()).difference(self.written)
        meant = process.extractOne(word, untyped, scorer=fuzz.ratio, score_cutoff=MISSPELT)
        return bool(meant) and not word.isdecimal()


def _each_left_out(words: list[str]) -> set[str]:
    names = ("".join(words[:place] + words[place + 1 :]) for place in range(len(words)))
    return {name for name in names if len(name) > 1}


def _tell_a_title(words: Iterable[Word]) -> bool:
    """Whether they say enough without another word. A number or a letter alone does not."""
    return sum(len(word.standard) for word in words if not word.standard.isdecimal()) >= 3


def _word_fit(word: Word, search_text: str, joined: str, year: str) -> Closeness | None:
    if word.standard == year or f" {word.standard} " in search_text:
        return Closeness.WORDS
    return _fit(word.written, search_text, joined)


def _fit(phrase: str, search_text: str, joined: str) -> Closeness | None:
    """Whether the phrase is whole words of the title or starts at one, wherever either has its spaces."""
    if f" {phrase} " in search_text:
        return Closeness.WORDS
    if (letters := phrase.replace(" ", "")) not in joined:
        return None
    edges = set(accumulate(map(len, search_text.split())))
    starts = [edge for edge in edges if joined.startswith(letters, edge)]
    if any(start + len(letters) in edges for start in starts):
        return Closeness.WORDS
    if f" {phrase}" in search_text:
        return Closeness.STARTS
    return Closeness.STARTS_RUN_TOGETHER if starts else None
