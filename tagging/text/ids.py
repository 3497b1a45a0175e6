"""The ids and links that another catalogue gives to its items and users."""

import hashlib
import re
from urllib.parse import urlsplit

from tagging.errors import RefusedError

MAX_ID_LENGTH = 100
MAX_URL_LENGTH = 2_000

_PLAIN_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class InvalidIdError(RefusedError):
    """Text that cannot be an id or a link."""


def checked_id(text: str, name: str = "id") -> str:
    if not (text := text.strip()):
        raise InvalidIdError(f"Its {name} is missing.")
    if len(text) > MAX_ID_LENGTH:
        raise InvalidIdError(f"Its {name} has more than {MAX_ID_LENGTH} characters.")
    if _CONTROL.search(text):
        raise InvalidIdError(f"Its {name} holds a line break or another control character.")
    return text


def movie_id_of(item_id: str) -> int:
    """The primary key of the item with this id. It is stored, so this function must never change.

    A plain number is its own key. Other text is hashed, so the key is the same on every site and needs no
    lookup. The hash stays below 2**53, which JavaScript reads exactly.
    """
    if _PLAIN_NUMBER.fullmatch(item_id):
        return int(item_id)
    return 2**52 + int(hashlib.sha256(item_id.encode()).hexdigest()[:13], 16)


def stored_item_id(item_id: str) -> str:
    """The value for `Movie.item_id`, which is blank if the primary key is the id."""
    return "" if _PLAIN_NUMBER.fullmatch(item_id) else item_id


def checked_url(text: str) -> str:
    """Return a web address that is safe to link to, or "" for none."""
    if len(text := text.strip()) > MAX_URL_LENGTH:
        raise InvalidIdError(f"Its url has more than {MAX_URL_LENGTH:,} characters.")
    if text and (_CONTROL.search(text) or not _is_web_address(text)):
        raise InvalidIdError("Its url is not a web address that starts with https:// or http://.")
    return text


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)
