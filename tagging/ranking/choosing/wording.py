"""Reduces a tag to a form that its other spellings share. The rules are for English."""

import re
import unicodedata
from functools import lru_cache

Words = tuple[str, ...]

# Symbols stay in a word, because C, C# and C++ are different tags.
_WORD = re.compile(r'[^\s\-‐–—_.,:;/()\[\]"!?*]+')
_ACCENT_OR_APOSTROPHE = re.compile("(?<=[a-z])[\u0300-\u036f]+|'")
_JOINING_WORDS = {"a", "an", "the", "and", "n", "&"}
# Applied in this order. Each makes two spellings of a word meet, though not always in a real word.
_RESPELLINGS = [
    (re.compile(r"^19(?=[2-9]0s$)"), ""),  # 1980s
    (re.compile("lves$"), "lf"),  # werewolves
    (re.compile(r"(?<=\w\w)ies?$"), "y"),  # spies, zombie
    (re.compile(r"(?<=\w\w[^su])s$"), ""),  # aliens
    (re.compile(r"(?<=ch|sh|ss|ro|ox)e$"), ""),  # what is left of witches and heroes
    (re.compile(r"(?<=\w{3})our"), "or"),  # humour
]
# Shorter words that differ in a vowel are usually different words.
_SHORTEST_MISSPELT = 9
_WEAK_VOWEL = re.compile(r"\B[ei]\B")
_DOUBLED = re.compile(r"([a-z])\1")
# With a shorter root, "classic" would match "classical".
_ENDING = re.compile(r"(?<=\w{6})(?:y|e|ic|ica|ical|ia|ian)$")


def words_of(key: str) -> Words:
    """Without accents or punctuation. A tag of punctuation alone is one word."""
    return tuple(_WORD.findall(_ACCENT_OR_APOSTROPHE.sub("", unicodedata.normalize("NFD", key)))) or (key,)


def standard(words: Words) -> Words:
    """In the singular and in American spelling, without joining words."""
    inner = [word for word in words[1:-1] if word not in _JOINING_WORDS]  # "The Doors" is not "doors"
    return tuple(map(_respelt, [words[0], *inner, words[-1]] if len(words) > 2 else words))


def spellings(standard_words: Words) -> set[str]:
    """Two spellings of one tag share a form: one ignores spaces, and the other slips in long words too."""
    return {"".join(standard_words), "".join(map(_without_slips, standard_words))}


def stem(standard_words: Words) -> str:
    """One form for "history" and "historical"."""
    return _ENDING.sub("-", "".join(standard_words))


@lru_cache(maxsize=2**14)  # every page asks this of the same few tags
def spellings_of(key: str) -> frozenset[str]:
    return frozenset(spellings(standard(words_of(key))))


@lru_cache(maxsize=2**16)
def _respelt(word: str) -> str:
    for pattern, replacement in _RESPELLINGS:
        word = pattern.sub(replacement, word)
    return word


def _without_slips(word: str) -> str:
    """The commonest misspellings confuse a, e and i, or double a letter."""
    return word if len(word) < _SHORTEST_MISSPELT else _DOUBLED.sub(r"\1", _WEAK_VOWEL.sub("a", word))
