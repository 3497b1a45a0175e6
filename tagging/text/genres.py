"""What makes two spellings the same genre."""

import re

from tagging.text.spelling import fold
from tagging.text.tags import tag_key


def genre_key(name: str) -> str:
    """The identity of a genre: without case, spaces, hyphens or a possessive, so Children's is Children."""
    return re.sub(r"'s\b|[ \-‐–]", "", tag_key(name))


def names_genre(typed: str, name: str) -> bool:
    """Whether a link or a search means this genre. It forgives accents and punctuation too."""
    return genre_key(typed) == genre_key(name) or fold(typed) in (fold(name), fold(f"{name}'s"))
