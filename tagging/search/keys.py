"""The keys under which a title or a tag is indexed, and the spans of keys that typed text asks for.

A key is a name from one of its words onwards, without spaces: `faceoff` and `off`. So one span finds
the start of a word, a phrase, and words that were split or joined another way. After changing these
rules or those of tagging.text.spelling, add a migration that deletes the stored keys.
`migrate` makes them anew.
"""

from collections.abc import Sequence

from tagging.text.spelling import tag_words
from tagging.text.titles import forms_in

KEY_LENGTH = 32
Span = tuple[str, str]  # the first key and the last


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
    return {_name_key(words), *(_key(words[at:]) for at in range(1, len(words)))}


def starting_with(words: Sequence[str]) -> Span:
    return _key(words), _key(words) + "\U0010ffff"


def whole_name(words: Sequence[str]) -> Span:
    return _name_key(words), _name_key(words)


def whole_number(digits: str) -> Span:
    """In a title, or as its year."""
    return _number_key(digits), _number_key(digits)


def _key(words: Sequence[str]) -> str:
    return "".join(words).replace(" ", "")[:KEY_LENGTH]


def _name_key(words: Sequence[str]) -> str:
    return _key(words) + " "


def _number_key(digits: str) -> str:
    return " " + digits[:KEY_LENGTH]
