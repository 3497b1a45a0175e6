"""Cleans the text of tags, and decides when two spellings are the same tag."""

import re
import unicodedata

from tagging.errors import RefusedError

MAX_TAG_LENGTH = 255
MAX_TAGS_AT_ONCE = 50
MAX_TYPED_LENGTH = 5_000
# Folding can lengthen a tag eighteenfold, and PostgreSQL indexes at most 2,704 bytes.
MAX_KEY_BYTES = 2_000

_JOINERS = "\u200c\u200d"
_BLANK_LETTERS = "\u034f\u115f\u1160\u2800\u3164\uffa0"
_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")
_VARIATION_SELECTORS = re.compile("[\ufe00-\ufe0f]")
# The flags of England, Scotland and Wales differ only in invisible characters.
_FLAG_OR_CHARACTER = re.compile("\U0001f3f4[\U000e0020-\U000e007f]+|.", re.DOTALL)
# Arabic, Chinese and Japanese keyboards type commas of their own.
_COMMAS = ",،，、"
# csv.reader won't do: it turns `"quoted" start` into `quoted start`, and phones type curly quotes.
_PART = re.compile(rf'\s*(?:"((?:[^"]|"")*)"\s*|“([^“”]*)”\s*|([^{_COMMAS}]*))(?:[{_COMMAS}]|$)')


class InvalidTagError(RefusedError):
    """Text that cannot be a tag."""


def tidy(text: str) -> str:
    """The spelling as typed, without invisible characters or surplus white space."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", "".join(filter(_is_visible, _FLAG_OR_CHARACTER.findall(text))))
    return " ".join(text.split())


def tag_key(text: str) -> str:
    """The identity of a tag: equal keys are the same tag."""
    text = tidy(text)
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", _VARIATION_SELECTORS.sub("", text)).casefold()
    return tidy(unicodedata.normalize("NFKC", folded).translate(_STRAIGHT_QUOTES))


def clean_tag(text: str) -> str:
    """Return the spelling to store, or raise InvalidTagError."""
    name = tidy(text)
    if len(name) > MAX_TAG_LENGTH:
        raise InvalidTagError(f"A tag has at most {MAX_TAG_LENGTH} characters; this one has {len(name):,}.")
    key = tag_key(name)
    if not key.strip(_JOINERS + " "):
        raise InvalidTagError("A tag can't be blank.")
    if len(key.encode()) > MAX_KEY_BYTES:
        raise InvalidTagError("This tag is too long once its ligatures are spelled out.")
    return name


def split_tags(typed: str) -> list[str]:
    """The distinct tags in a comma-separated line. Quotes around a tag keep its commas."""
    if len(typed) > MAX_TYPED_LENGTH:
        raise RefusedError(f"That is over {MAX_TYPED_LENGTH:,} characters. Add fewer tags at a time.")
    names: dict[str, str] = {}
    for part in split_on_commas(typed):
        names.setdefault(tag_key(part), clean_tag(part))
    if not names:
        raise InvalidTagError("Type a tag first: a tag can't be blank.")
    if len(names) > MAX_TAGS_AT_ONCE:
        raise RefusedError(f"Add at most {MAX_TAGS_AT_ONCE} tags at a time.")
    return list(names.values())


def quote_tag(name: str) -> str:
    """Quote a tag if needed, so that split_tags reads it back as one tag."""
    needs_quotes = any(comma in name for comma in _COMMAS) or name.startswith(('"', "“"))
    return '"{}"'.format(name.replace('"', '""')) if needs_quotes else name


def split_on_commas(line: str) -> list[str]:
    """The parts of a line that aren't blank."""
    parts = (
        straight.replace('""', '"') or curly or bare for straight, curly, bare in _PART.findall(tidy(line))
    )
    return [tidy(part) for part in parts if tag_key(part)]


def _is_visible(piece: str) -> bool:
    if len(piece) > 1 or piece.isspace() or piece in _JOINERS:
        return True
    return piece not in _BLANK_LETTERS and unicodedata.category(piece) not in ("Cc", "Cf", "Cs")
