"""Builds the index from a MediaWiki XML dump. One page is in memory at a time, and SQLite does the rest."""

import bz2
import gzip
import re
import sqlite3
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from tagging.suggest.errors import SuggestionError
from tagging.suggest.language.phrases import MAX_WORDS, runs
from tagging.suggest.language.words import phrase_key, tokens
from tagging.suggest.wikipedia.index import APPLICATION_ID, FORMAT_VERSION, is_index, open_read_only

_OPENERS: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open}
_NAMESPACE_ALIASES = {"image", "wp", "project", "wikt", "wiktionary", "commons", "wikisource", "wikiquote"}
# mwxml raises the last three for a missing or malformed field.
_DAMAGE = (ParseError, EOFError, zlib.error, ValueError, TypeError, AttributeError)
_SURROGATE = re.compile("[\ud800-\udfff]")
_INTERWIKI = re.compile(r"[a-z-]+:\S")

LONGEST_REDIRECT_CHAIN = 5

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
PRAGMA journal_mode = OFF;
PRAGMA work.journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA work.synchronous = OFF;
CREATE TABLE summary (articles INTEGER);
CREATE TABLE link (target INTEGER, source INTEGER, PRIMARY KEY (target, source)) WITHOUT ROWID;
CREATE TABLE phrase (key TEXT PRIMARY KEY, article INTEGER, keyphraseness REAL) WITHOUT ROWID;
CREATE TABLE work.page (id INTEGER PRIMARY KEY, title TEXT UNIQUE, key TEXT, redirect TEXT, phrases BLOB);
CREATE TABLE work.anchor (key TEXT, source INTEGER, title TEXT);
CREATE TABLE work.usage (key TEXT PRIMARY KEY, linking INTEGER, containing INTEGER) WITHOUT ROWID;
"""

# A title that is linked to but missing, as most are in a partial dump, still counts as a meaning.
_RESOLVE = f"""
INSERT OR IGNORE INTO page (title) SELECT title FROM anchor;
INSERT OR IGNORE INTO page (title) SELECT redirect FROM page WHERE redirect IS NOT NULL;
CREATE TABLE work.meaning (title TEXT PRIMARY KEY, article INTEGER) WITHOUT ROWID;
WITH RECURSIVE hop (title, article, next, hops) AS (
    SELECT title, id, redirect, 0 FROM page
    UNION ALL
    SELECT hop.title, page.id, page.redirect, hops + 1 FROM hop JOIN page ON page.title = hop.next
    WHERE hops < {LONGEST_REDIRECT_CHAIN}
)
INSERT INTO meaning SELECT title, article FROM hop WHERE next IS NULL;
INSERT INTO link
    SELECT DISTINCT article, source FROM anchor JOIN meaning USING (title)
    WHERE article != source ORDER BY 1, 2;
INSERT INTO usage SELECT key, count(DISTINCT source), 0 FROM anchor WHERE key IS NOT NULL GROUP BY key;
"""

# A phrase means the article that it most often links to; failing that, the one that it is a title of.
_FINISH = """
INSERT OR IGNORE INTO phrase
    SELECT key, article, 1.0 * linking / containing
    FROM anchor JOIN meaning USING (title) JOIN usage USING (key)
    GROUP BY key, article ORDER BY key, count(*) DESC, article;
INSERT OR IGNORE INTO phrase
    SELECT key, article, 0 FROM page JOIN meaning USING (title) WHERE key IS NOT NULL
    ORDER BY key, redirect IS NOT NULL, article;
INSERT INTO summary SELECT count(phrases) FROM page;
"""

_SIZE = """
SELECT count(phrases), count(redirect), (SELECT count(*) FROM link), (SELECT count(*) FROM phrase) FROM page
"""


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


class IndexSize(NamedTuple):
    articles: int
    redirects: int
    links: int
    phrases: int


def build_index(dump: Path, index: Path, *, after_page: Callable[[], object] = lambda: None) -> IndexSize:
    """An index already at that path is replaced only once the new one is whole."""
    try:
        _refuse_to_overwrite_other_files(index)
        with TemporaryDirectory(prefix=".wikipedia-", dir=index.parent) as scratch:
            draft = Path(scratch, "index")
            with closing(sqlite3.connect(draft)) as db:
                db.execute("ATTACH ? AS work", [str(Path(scratch, "work"))])
                size = _fill(db, read_pages(dump), after_page)
            if not size.articles:
                raise SuggestionError(f"{dump} holds no articles. Use a pages-articles dump.")
            draft.replace(index)
    except (OSError, sqlite3.OperationalError) as error:
        raise SuggestionError(f"Can't write {index}: {getattr(error, 'strerror', error)}.") from error
    return size


def _refuse_to_overwrite_other_files(index: Path) -> None:
    if not index.exists():
        return
    with suppress(sqlite3.Error), closing(open_read_only(index)) as db:
        if is_index(db):
            return
    raise SuggestionError(f"{index} exists and is not a Wikipedia index. Give the index another name.")


def _fill(db: sqlite3.Connection, pages: Iterable[Page], after_page: Callable[[], object]) -> IndexSize:
    db.executescript(_SCHEMA)
    for page in pages:
        _store(db, page)
        after_page()
    db.executescript(_RESOLVE)
    for (packed,) in db.execute("SELECT phrases FROM page WHERE phrases IS NOT NULL"):
        keys = zlib.decompress(packed).decode().splitlines()
        db.executemany("UPDATE usage SET containing = containing + 1 WHERE key = ?", zip(keys))
    db.executescript(_FINISH)
    return IndexSize(*db.execute(_SIZE).fetchone())


def _store(db: sqlite3.Connection, page: Page) -> None:
    anchors = [(_candidate_key(text), title) for text, title in page.links]
    # Links in an infobox are not in the plain text, yet the article contains them.
    keys = {key for key, _, _ in runs(tokens(page.text))} | {key for key, _ in anchors if key}
    packed = None if page.redirect else zlib.compress("\n".join(sorted(keys)).encode(), 1)
    stored = db.execute(
        "INSERT OR IGNORE INTO page (title, key, redirect, phrases) VALUES (?, ?, ?, ?)",
        [page.title, _candidate_key(page.title), page.redirect, packed],
    )
    if stored.rowcount:
        rows = [(key, stored.lastrowid, title) for key, title in anchors]
        db.executemany("INSERT INTO anchor VALUES (?, ?, ?)", rows)


def _candidate_key(text: str) -> str | None:
    key = phrase_key(text)
    return key if 0 < len(key.split()) <= MAX_WORDS else None
