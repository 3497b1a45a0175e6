"""Reduces a tag to its words and their roots, so that different wordings can be compared."""

import re
import unicodedata
from functools import lru_cache

from tagging.text.synonyms import SYNONYMS

Words = tuple[str, ...]
Roots = frozenset[str]

# Hindi, Thai and others write vowels as marks, which a regular expression does not count as letters.
_MARKS = "".join(mark for mark in map(chr, range(0x3100)) if unicodedata.category(mark).startswith("M"))
# "C++" and "C#" are not "C".
_WORD = re.compile(rf"(?:[^\W_]|[{_MARKS}])+(?:\+\+|#)?")
_ACCENTS = re.compile("[\u0300-\u036f]")
_APOSTROPHE = re.compile(r"(?<!\d)'s\b|'")
_DOTTED = re.compile(r"(?<=\b[a-z])\.(?=[a-z]\b)")
# Applied in this order.
_VARIANTS = [
    (re.compile(r"^19(?=\d0s$)"), ""),
    (re.compile("lves$"), "lf"),
    (re.compile(r"ies$(?<=\w[^aeiou]ies)"), "y"),
    (re.compile(r"s$(?<=\w\w[^su]s)(?<!sis)"), ""),
    (re.compile(r"our(?<=\w{3}our)"), "or"),
    (re.compile(r"ie$(?<=\w\wie)"), "y"),
    (re.compile("e$(?<=[sxho]e)"), ""),  # left by "witches" and "heroes"
]
_ENDING = re.compile(
    r"(?:ically|like|ical|istic|ional|ism|ist|ian|ing|ion|ous|ial|ed|ic|ia|al|ce|[aet]|(?<!e)y)$"
)
# With a shorter root, "anime" would match "animal".
_SHORTEST_ROOT = 5
_IRREGULAR = {"men": "man", "women": "woman", "children": "child", "thieves": "thief", "wives": "wife"}

SMALL_WORDS = frozenset("a an the of and or in on at to for with from by".split())  # noqa: SIM905
# "great acting" says what "excellent acting" does, and "cult film" what "cult" does.
_PADDING = SMALL_WORDS | frozenset(
    """film films movie movies very so really good great excellent amazing awesome brilliant superb
    fantastic wonderful nice""".split()  # noqa: SIM905
)


def words_of(key: str) -> Words:
    """Without accents or punctuation. A tag of symbols alone is one word."""
    plain = key if key.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", key))
    return tuple(_WORD.findall(_DOTTED.sub("", _APOSTROPHE.sub("", plain)))) or (key,)


@lru_cache(maxsize=2**16)
def root_of(word: str) -> str:
    """One root for "zombie" and "zombies", "colour" and "color", or "satire" and "satirical"."""
    word = _IRREGULAR.get(word, word)
    for pattern, replacement in _VARIANTS:
        word = pattern.sub(replacement, word)
    while ending := _ENDING.search(word, _SHORTEST_ROOT):
        word = word[: ending.start()]
    return word


def roots_of(words: Words) -> Roots:
    """The roots of the words that carry the meaning."""
    return frozenset(map(root_of, [word for word in words if word not in _PADDING] or words))


_USUAL_NAME = {roots_of(words_of(name)): roots_of(words_of(group[0])) for group in SYNONYMS for name in group}


def usual_name(roots: Roots) -> Roots:
    """The roots of the first of its synonyms, or else its own."""
    return _USUAL_NAME.get(roots, roots)
