"""How closely a title matches what someone typed."""

from collections.abc import Iterable
from enum import IntEnum, auto
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz import fuzz, process

from tagging.films.titles import parse_title
from tagging.text.spelling import Word, fold, title_words
from tagging.text.titles import Title, forms_in

# The minimum similarity, out of 100, for a misspelt word, a whole name, and the start of a name.
MISSPELT, NEAR_NAME, NEAR_START = 75, 68, 80
# How many times as tagged a movie must be to pass a closer match. A part is a series' name or a subtitle,
# like either half of "Mad Max: Fury Road". A phrase is any run of the title's words.
TIMES_FOR_A_PART, TIMES_FOR_A_PHRASE = 8, 64


class MatchLevel(IntEnum):
    """From best to worst. Each example is a search that finds The Lion King II at that level."""

    NAME = auto()  # the lion king ii
    NAME_BUT_FOR_ARTICLE = auto()  # a lion king 2
    PHRASE = auto()  # lion king
    WORDS = auto()  # king lion
    STARTS = auto()  # lion ki
    STARTS_RUN_TOGETHER = auto()  # lionki
    MISSPELT_WORD = auto()  # lion kingg
    NAME_AND_EXTRA_WORD = auto()  # lion king 2 dvd
    WORDS_AND_EXTRA_WORD = auto()  # lion king dvd

    @property
    def has_every_word(self) -> bool:
        return self < MatchLevel.MISSPELT_WORD


class Reading(NamedTuple):
    """One interpretation of the typed text: as written or in standard words, and with or without a year."""

    phrase: str
    year: str  # the year that the movie must have, or empty
    name_level: MatchLevel  # the level if the phrase is the movie's whole name


class TypedTitle:
    def __init__(self, typed: str, *, is_film: bool = True) -> None:
        title = parse_title(typed) if is_film else Title(typed, None, ())
        every_word = title_words(f"{title.name} {title.year or ''}")
        self.words = [word for word in every_word if not word.is_small]
        self.written = [word.written for word in every_word]
        standard = _standard(self.words)
        has_year = len(standard) > 1 and len(standard[-1]) == 4 and self.written[-1].isdecimal()
        self.without_year = " ".join(self.written[:-1] if has_year else self.written)
        as_standard = MatchLevel.NAME if self.words[:1] == every_word[:1] else MatchLevel.NAME_BUT_FOR_ARTICLE
        readings = []
        for words, name_level in ((self.written, MatchLevel.NAME), (standard, as_standard)):
            readings.append(Reading(" ".join(words), "", name_level))
            if has_year:
                readings.append(Reading(" ".join(words[:-1]), words[-1], name_level))
        self.readings = list(dict.fromkeys(readings))
        self.names_without_a_word = _each_left_out(standard)
        if has_year:
            # The year alone is no name: "matrix 1984" does not mean the film 1984.
            self.names_without_a_word |= _each_left_out(standard[:-1])
            self.names_without_a_word.discard(standard[-1])

    def match_level(self, search_text: str, year: int | None) -> MatchLevel | None:
        """How well the text matches a movie, given its `Title.search_text`. None means no match."""
        joined, its_year = search_text.replace(" ", ""), str(year)
        readings = [reading for reading in self.readings if reading.year in ("", its_year)]
        for reading in readings:
            if f"|{reading.phrase.replace(' ', '')}|" in joined:
                return reading.name_level
        as_phrases = [_phrase_level(reading.phrase, search_text, joined) for reading in readings]
        if MatchLevel.WORDS in as_phrases:
            return MatchLevel.PHRASE
        levels = {word: _word_level(word, search_text, joined, its_year) for word in self.words}
        missing = [word for word, level in levels.items() if not level]
        if not missing:
            return max(filter(None, levels.values()))
        if as_phrases[0]:
            return as_phrases[0]
        one_is_missing = len(missing) == 1 < len(levels)
        if one_is_missing and self._is_misspelt(missing[0].written, search_text):
            return MatchLevel.MISSPELT_WORD
        if any(f"|{name}|" in joined for name in self.names_without_a_word):
            return MatchLevel.NAME_AND_EXTRA_WORD
        if one_is_missing and _identify_a_title(word for word in levels if levels[word]):
            return MatchLevel.WORDS_AND_EXTRA_WORD
        return None

    def is_likelier(self, title: str, times_as_tagged: float) -> bool:
        """Whether a title is so much better known than the closest match that it is more likely meant."""
        if times_as_tagged > TIMES_FOR_A_PHRASE and f" {' '.join(self.written)} " in f" {fold(title)} ":
            return True
        return times_as_tagged > TIMES_FOR_A_PART and any(
            _standard(title_words(part)) == _standard(self.words) for part in title.split(": ")
        )

    def similarity(self, search_text: str) -> float:
        """How similar the spelling is to one of the movie's names or its start, up to 100. 0 if not close."""
        phrase, names = self.without_year, forms_in(search_text)
        length = phrase.count(" ") + 1
        starts = [" ".join(name.split()[:length]) for name in names]
        whole = process.extractOne(phrase, names, scorer=fuzz.ratio, score_cutoff=NEAR_NAME)
        start = process.extractOne(phrase, starts, scorer=fuzz.ratio, score_cutoff=NEAR_START)
        return max(whole[1] if whole else 0, start[1] - (NEAR_START - NEAR_NAME) if start else 0)

    def _is_misspelt(self, word: str, search_text: str) -> bool:
        """Whether the word is spelt like a word of the title that was not typed."""
        untyped = set(search_text.split()).difference(self.written)
        meant = process.extractOne(word, untyped, scorer=fuzz.ratio, score_cutoff=MISSPELT)
        return bool(meant) and not word.isdecimal()


def _standard(words: list[Word]) -> list[str]:
    return [word.standard for word in words if not word.is_small]


def _each_left_out(words: list[str]) -> set[str]:
    names = ("".join(words[:place] + words[place + 1 :]) for place in range(len(words)))
    return {name for name in names if len(name) > 1}


def _identify_a_title(words: Iterable[Word]) -> bool:
    """Whether these words are enough to go by. A number or a single letter is not."""
    return sum(len(word.standard) for word in words if not word.standard.isdecimal()) >= 3


def _word_level(word: Word, search_text: str, joined: str, year: str) -> MatchLevel | None:
    if word.standard == year or f" {word.standard} " in search_text:
        return MatchLevel.WORDS
    return _phrase_level(word.written, search_text, joined)


def _phrase_level(phrase: str, search_text: str, joined: str) -> MatchLevel | None:
    """Whether the phrase matches whole words of the title or the start of some, ignoring spaces."""
    if f" {phrase} " in search_text:
        return MatchLevel.WORDS
    if (letters := phrase.replace(" ", "")) not in joined:
        return None
    edges = set(accumulate(map(len, search_text.split())))
    starts = [edge for edge in edges if joined.startswith(letters, edge)]
    if any(start + len(letters) in edges for start in starts):
        return MatchLevel.WORDS
    if f" {phrase}" in search_text:
        return MatchLevel.STARTS
    return MatchLevel.STARTS_RUN_TOGETHER if starts else None
