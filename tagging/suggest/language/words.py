"""Splits text into words, and computes the key by which a phrase matches a tag."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import Stemmer


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# "no", "not" and "will" are absent on purpose: "not funny" is not "funny", nor "Will Smith" every Smith.
STOP_WORDS = word_set(
    """a about above across after again against al all almost along already also although always am among an
    and another any are around as at be because been before being below between both but by can cannot could
    did do does doing done during each eg either else et etc even ever every few for from further had has have
    having he hence her here hers herself him himself his how however i ie if in into is it its itself just
    least less many may me might more moreover most much must my neither nor now of off often on once only
    onto or other others our ours out over per perhaps rather same several shall she should since so some
    still such than that the their theirs them themselves then there thereby therefore these they this those
    though through throughout thus to too toward towards under until up upon us very via was we were what when
    where whereas whether which while who whom whose why with within without would yet you your"""
)

# Matches a word, or punctuation that ends a phrase. A hyphen or the full stop after an initial does not end
# one.
_TOKEN = re.compile(r"([A-Z](?=\.)|[^\W_]+(?:['’][^\W_]+)*(?:\+\+|#)?)(?:(?<=\b[A-Z])\.)?|[^\w\s‐‑-]|\n\s*\n")
# Unicode normalisation takes quadratic time on a run of accents, so very long runs are broken up first.
_UNBROKEN = re.compile(r"(?<!\S)\S{200,}")
_POSSESSIVE = re.compile(r"['’]s$|['’]")


class Word(NamedTuple):
    folded: str
    stem: str
    """Empty for a stop word."""
    capitalised: bool


def tokens(text: str) -> list[Word | None]:
    """The words in order, with None wherever a phrase ends."""
    text = _UNBROKEN.sub(lambda run: " ".join(re.findall(r".{1,200}", run[0])), text)
    return list(map(_word, _TOKEN.findall(unicodedata.normalize("NFKC", text))))


def folded_words(text: str) -> list[str]:
    return [word.folded for word in tokens(text) if word]


@lru_cache(maxsize=2**16)
def phrase_key(phrase: str) -> str:
    """Maui's pseudo-phrase: lower case, without stop words, Porter-stemmed and sorted.

    A tag that would leave nothing, such as "It", keeps its own letters.
    """
    stems = sorted(word.stem for word in tokens(phrase) if word and word.stem)
    return " ".join(stems or phrase.casefold().split())


@lru_cache(maxsize=2**16)
def _word(written: str) -> Word | None:
    if not written:
        return None
    letters = unicodedata.normalize("NFKD", _POSSESSIVE.sub("", written.casefold()))
    folded = "".join(letter for letter in letters if not unicodedata.combining(letter))
    # A stemmer must not be shared between threads, and is cheap to make.
    stem = "" if folded in STOP_WORDS else Stemmer.Stemmer("porter", 0).stemWord(folded) or folded
    return Word(folded, stem, written[0].isupper())
