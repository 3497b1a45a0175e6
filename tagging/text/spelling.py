"""Splits titles and tags into words and standardises them for search. The rules are for English."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

# Letters that Unicode does not relate to a plain letter, either by decomposition or by name.
_LETTERS = {"æ": "ae", "œ": "oe", "ð": "d", "þ": "th", "ı": "i", "ŋ": "n", "ə": "e", "’": "'", "ʼ": "'"}
_NAMED_AFTER = re.compile(r"LATIN SMALL LETTER ([A-Z]) WITH")
_UNSPACED = "\u0e00-\u0e7f\u3041-\u30fa\u3400-\u9fff"  # Thai, Japanese and Chinese: a word per character.
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_TAG_WORD = re.compile(rf"""[{_UNSPACED}]|[^\s\-‐–—_.,:;/()\[\]'"!?{_UNSPACED}]+""")
# This apostrophe is dropped in "ocean's" and "don't". The one in "l'atalante" separates two words.
_JOINING_APOSTROPHE = re.compile(r"['`](?!\w{3})")
_THOUSANDS_MARK = re.compile(r"(?<=\d)[,.](?=\d{3}\b)")
_HALF = re.compile(r"(?<![\d/])1[/⁄]2(?![\d/])")

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_CARDINALS = {
    **{word: n for n, word in enumerate(f"{_ONES} sixteen seventeen eighteen nineteen".split())},
    **{f"{stem}ty": 10 * n for n, stem in enumerate("twen thir for fif six seven eigh nine".split(), 2)},  # noqa: SIM905
    **{"hundred": 100, "thousand": 1_000, "million": 1_000_000},
}
_IRREGULAR = {1: "first", 2: "second", 3: "third", 5: "fifth", 8: "eighth", 9: "ninth", 12: "twelfth"}
_ORDINALS = {_IRREGULAR.get(n, re.sub("y$", "ie", word) + "th"): n for word, n in _CARDINALS.items()}
_SPELLED = _CARDINALS | _ORDINALS
_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {"x" * (n // 10) + _ROMAN_ONES[n % 10]: str(n) for n in range(1, 30)}
_ABBREVIATIONS = {
    "bros": "brothers",
    "capt": "captain",
    "dr": "doctor",
    "jr": "junior",
    "lt": "lieutenant",
    "mr": "mister",
    "mt": "mount",
    "sgt": "sergeant",
    "st": "saint",
    "versus": "vs",
    "xmas": "christmas",
}

_SMALL = {"the", "a", "an", "and", "n", "of"}
_SMALL_AT_THE_START = {"l", "le", "la", "les", "el", "los", "las", "il", "der", "das"}
_SMALL_BEFORE_A_NUMBER = {"part", "pt", "volume", "vol", "episode", "ep", "chapter"}


class Word(NamedTuple):
    written: str
    standard: str  # With numbers in digits, and one form for a word and its abbreviation.
    is_small: bool  # A word such as "the", which people freely add or leave out.


def unaccented(text: str) -> str:
    return text.lower() if text.isascii() else "".join(map(_plain_letter, text))


def fold(text: str) -> str:
    """Reduce text to its words, without case, accents or punctuation."""
    text = _JOINING_APOSTROPHE.sub("", unaccented(text)).replace("&", " and ").replace("+", " and ")
    return " ".join(_WORD.findall(_HALF.sub(" half ", _THOUSANDS_MARK.sub("", text))))


def title_words(name: str) -> list[Word]:
    """Split a title into words. A title without letters, such as "$", uses its symbols as words."""
    written = fold(name).split() or re.sub(r"[|\0]", " ", name).split()
    spelled = list(_standardised(written))
    words = [Word(*pair, _is_small(spelled, place)) for place, pair in enumerate(spelled)]
    if all(word.is_small for word in words):
        return [word._replace(is_small=False) for word in words]
    return words


def tag_words(key: str) -> list[str]:
    """Split a tag into words. Symbols are kept, because C, C# and C++ are different tags."""
    return _TAG_WORD.findall(_JOINING_APOSTROPHE.sub("", unaccented(key))) or key.split()


@lru_cache(maxsize=4096)
def _plain_letter(letter: str) -> str:
    plain = ""
    for part in unicodedata.normalize("NFKD", letter).casefold():
        if named := _NAMED_AFTER.match(unicodedata.name(part, "")):
            plain += named[1].lower()
        elif not unicodedata.combining(part):
            plain += _LETTERS.get(part, part)
    # Put spaces around fractions and superscripts, or 2½ would become 21/2 and Alien³ one word.
    return f" {plain} " if unicodedata.category(letter) == "No" else plain


def _standardised(written: list[str]) -> Iterator[tuple[str, str]]:
    place = 0
    while place < len(written):
        word, length = written[place], 1
        if word in _SPELLED:
            standard, length = _spelled_number(written[place:])
        elif (
            word == "v" and 0 < place < len(written) - 1 and written[place - 1] not in _SMALL_BEFORE_A_NUMBER
        ):
            standard = "vs"
        elif word in _ROMAN and (place or len(word) > 1):  # not in "I, Robot" or "X-Men"
            standard = _ROMAN[word]
        else:
            standard = _ABBREVIATIONS.get(word, word)
        yield " ".join(written[place : place + length]), standard
        place += length


def _spelled_number(words: list[str]) -> tuple[str, int]:
    """Return the number that the words start with, in digits, and how many words it takes up."""
    # A further word is added only if its value is below `room`: "twenty one" is 21, but "one two" is not 3.
    total, room, length = 0, float("inf"), 0
    for place, word in enumerate(words):
        if word == "and" and room >= 100:
            continue
        if (value := _SPELLED.get(word)) is None:
            break
        if value >= 100 and total < value:
            total, room = (total or 1) * value, value
        elif value < room:
            total, room = total + value, 10 if value >= 20 else 0
        else:
            break
        length = place + 1
        if word in _ORDINALS:
            ending = (
                "th" if total % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(total % 10, "th")
            )
            return f"{total}{ending}", length
    return str(total), length


def _is_small(spelled: list[tuple[str, str]], place: int) -> bool:
    word = spelled[place][0]
    following = spelled[place + 1][1] if place + 1 < len(spelled) else ""
    if word in _SMALL_BEFORE_A_NUMBER:
        return following.isdecimal()
    return word in _SMALL or (not place and word in _SMALL_AT_THE_START)
