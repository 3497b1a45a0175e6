"""The forms of a title that are used for display and for search, and the identity of a genre."""

import html
import re
from dataclasses import dataclass
from html.entities import html5

from tagging.text.spelling import Word, fold, title_words
from tagging.text.tags import tag_key, tidy

_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|\w+;)")


@dataclass(frozen=True)
class Title:
    name: str
    year: int | None
    other_names: tuple[str, ...]

    @property
    def search_text(self) -> str:
        """Each name as written and in its standard words, between bars: `| the fly ii | fly 2 |`."""
        forms = []
        for name in (self.name, *self.other_names):
            words = title_words(name)
            forms += [
                " ".join(word.written for word in words),
                " ".join(word.standard for word in words if not word.is_small),
            ]
            if Word("v", "vs", is_small=False) in words:
                forms.append(forms[-1].replace(" vs ", " 5 "))  # as in "Star Trek V: The Final Frontier"
        return f"| {' | '.join(dict.fromkeys(forms))} |"


def without_entities(text: str) -> str:
    """Decode HTML entities that end in a semicolon. html.unescape alone would garble `Cut&copy`."""
    decoded = _ENTITY.sub(
        lambda match: html.unescape(match[0]) if match[1][0] == "#" else html5.get(match[1], match[0]), text
    )
    return text if decoded == text else tidy(decoded) or text


def forms_in(search_text: str) -> list[str]:
    return search_text.strip("| ").split(" | ")


def genre_key(name: str) -> str:
    """A genre's identity. It ignores case, spaces, hyphens and a possessive, so Children's is Children."""
    return re.sub(r"'s\b|[ \-‐–]", "", tag_key(name))


def names_genre(typed: str, name: str) -> bool:
    """Whether the text of a link or search means this genre, also ignoring accents and punctuation."""
    return genre_key(typed) == genre_key(name) or fold(typed) in (fold(name), fold(f"{name}'s"))
