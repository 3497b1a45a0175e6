"""The keys under which titles and tags are indexed, and the ranges of keys that a search looks up.

A key is a name from one of its words onwards, without spaces. Face/Off has the keys `faceoff ` and `off`.
So one range of keys finds the start of a word, a phrase, and words that were split or joined differently.
The key of a whole name ends with a space. The key of a number, or of a tag's spelling, starts with one.

After changing these rules or those that they import, add a migration that deletes the stored keys.
`migrate` then parses the titles again and rebuilds the keys.
"""

import re
from collections.abc import Sequence

from tagging.ranking.choosing.wording import spellings_of
from tagging.text.spelling import tag_words
from tagging.text.tags import MAX_TAG_LENGTH
from tagging.text.titles import forms_in

KEY_LENGTH = 32
Span = tuple[str, str]  # the first key and the last
_PUNCTUATION_COUNTS = re.compile(r"^\W*\w\W*$|\d\W\d")  # B- is not B, and 3.5 is not 35


def title_keys(search_text: str, year: int | None) -> set[str]:
    keys = {_number_key(str(year))} if year else set()
    indexed: set[str] = set()
    for form in forms_in(search_text):
        words = form.split()
        keys.add(_name_key(words))
        keys.update(_key(words[at:]) for at in range(1, len(words)) if words[at] not in indexed)
        keys.update(_number_key(word) for word in words if word.isdecimal())
        indexed.update(words)
    return keys


def tag_keys(key: str) -> set[str]:
    words = tag_words(key)
    return {_name_key(words), *(_key(words[at:]) for at in range(1, len(words))), *spelling_keys(key)}


def spelling_keys(key: str) -> set[str]:
    """Two tags are spellings of each other if they share one of these."""
    forms = [key] if _PUNCTUATION_COUNTS.search(key) else spellings_of(key)
    return {f" {form[:MAX_TAG_LENGTH]}" for form in forms}


def starting_with(words: Sequence[str]) -> Span:
    return _key(words), _key(words) + "\U0010ffff"


def ending_with(words: Sequence[str]) -> Span:
    return _key(words), _key(words)


def whole_name(words: Sequence[str]) -> Span:
    return _name_key(words), _name_key(words)


def whole_number(digits: str) -> Span:
    """Matches the number as a word of a title, or as a movie's year."""
    return _number_key(digits), _number_key(digits)


def _key(words: Sequence[str]) -> str:
    return "".join(words).replace(" ", "")[:KEY_LENGTH]


def _name_key(words: Sequence[str]) -> str:
    return _key(words) + " "


def _number_key(digits: str) -> str:
    return " " + digits[:KEY_LENGTH]
