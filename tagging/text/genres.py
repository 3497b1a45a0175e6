"""Decides when two spellings are the same genre."""

import re

from tagging.text.spelling import fold
from tagging.text.tags import tag_key


def genre_key(name: str) -> str:
    """A genre's identity. It ignores case, spaces, hyphens and a possessive, so Children's is Children."""
    return re.sub(r"'s\b|[ \-‐–]", "", tag_key(name))


def names_genre(typed: str, name: str) -> bool:
    """Whether the text of a link or search means this genre, also ignoring accents and punctuation."""
    return genre_key(typed) == genre_key(name) or fold(typed) in (fold(name), fold(f"{name}'s"))
