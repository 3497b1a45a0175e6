"""Streams the main-namespace pages of a MediaWiki XML dump."""

import bz2
import gzip
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from tagging.suggest.errors import SuggestionError

_OPENERS: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open}
_NAMESPACE_ALIASES = {"image", "wp", "project", "wikt", "wiktionary", "commons", "wikisource", "wikiquote"}
# mwxml raises the last three for a missing or malformed field.
_DAMAGE = (ParseError, EOFError, zlib.error, ValueError, TypeError, AttributeError)
_SURROGATE = re.compile("[\ud800-\udfff]")
_INTERWIKI = re.compile(r"[a-z-]+:\S")


class Page(NamedTuple):
    title: str
    redirect: str | None
    text: str
    links: list[tuple[str, str]]
    """The link text and the title that it points to."""


def read_pages(path: Path) -> Iterator[Page]:
    try:
        import mwparserfromhell
        import mwxml
    except ImportError as error:
        raise SuggestionError(
            "Reading a dump needs the wikipedia extra: pip install mwxml mwparserfromhell"
        ) from error
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            root = mwxml.element_iterator.ElementIterator.from_file(file)
            if root.tag != "mediawiki":
                raise SuggestionError(
                    f"{path} is XML, but not a MediaWiki dump: it starts with <{root.tag}>."
                )
            dump = mwxml.Dump.from_element(root)
            spaces = _NAMESPACE_ALIASES | {space.name.lower() for space in dump.site_info.namespaces or ()}
            for page in dump.pages:
                if page.namespace == 0 and page.redirect:
                    yield Page(_title(page.title), _title(page.redirect), "", [])
                elif page.namespace == 0:
                    latest = "".join(revision.text or "" for revision in deque(page, maxlen=1))
                    yield _article(page.title, mwparserfromhell.parse(latest, skip_style_tags=True), spaces)
                # mwxml empties each page's element but leaves it on the root, which would grow without end.
                del root.element[:]
    except SuggestionError:
        raise
    except (*_DAMAGE, mwxml.errors.MalformedXML) as error:
        cause = str(error).split(": b")[0]
        raise SuggestionError(f"{path} is cut short, or not a dump in .xml, .bz2 or .gz: {cause}.") from error
    except OSError as error:
        raise SuggestionError(f"Can't read {path}: {error.strerror or error}.") from error


def _article(title: str, wikicode: Any, namespaces: set[str]) -> Page:
    links = []
    for link in wikicode.ifilter_wikilinks():
        target = _plain(link.title).strip().lstrip(":")
        prefix, colon, _ = target.partition(":")
        elsewhere = (colon and prefix.strip().lower() in namespaces) or _INTERWIKI.match(target)
        if not elsewhere and _title(target):
            links.append((_plain(link.text or link.title), _title(target)))
    return Page(_title(title), None, re.sub("'{2,}", "", _plain(wikicode)), links)


def _plain(wikicode: Any) -> str:
    """An entity such as `&#xD800;` is half a character, which SQLite can't store."""
    return _SURROGATE.sub("", wikicode.strip_code())


def _title(written: str) -> str:
    """Normalise a title as MediaWiki does: no section, spaces for underscores, and a capital first."""
    title = " ".join(written.partition("#")[0].replace("_", " ").split())
    return title[:1].upper() + title[1:]
