"""Reads an index, and computes features 5, 6, 8 and 9 from it."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from tagging.suggest.errors import SuggestionError
from tagging.suggest.language.phrases import Floats, Ints

APPLICATION_ID = int.from_bytes(b"TLwi")
FORMAT_VERSION = 1


def open_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)


def is_index(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)


class WikipediaIndex:
    def __init__(self, path: Path) -> None:
        try:
            with closing(open_read_only(path)) as db:
                if not is_index(db):
                    raise sqlite3.DatabaseError("it is another kind of database")
                if (version := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
                    raise sqlite3.DatabaseError(f"it has format {version}, and not {FORMAT_VERSION}")
                self.articles: int = db.execute("SELECT articles FROM summary").fetchone()[0]
        except sqlite3.Error as error:
            raise SuggestionError(
                f"{path} is not a Wikipedia index ({error}). Make one with build_wikipedia_index."
            ) from error
        self._path = path

    def features(self, keys: Sequence[str]) -> Floats:
        """Node degree, Wikipedia keyphraseness, semantic relatedness and inverse linkage of each candidate.

        A phrase that names no article has no links, and the linkage of an article with half an in-link.
        """
        try:
            with closing(open_read_only(self._path)) as db:
                return self._features(db, keys)
        except sqlite3.Error as error:
            raise SuggestionError(f"The Wikipedia index is damaged: {error}. Build it again.") from error

    def _features(self, db: sqlite3.Connection, keys: Sequence[str]) -> Floats:
        table = np.zeros((len(keys), 4))
        table[:, 3] = -np.log2(0.5 / self.articles)
        query = "SELECT article, keyphraseness FROM phrase WHERE key = ?"
        found = {place: row for place, key in enumerate(keys) for row in db.execute(query, [key])}
        if found:
            places = list(found)
            articles, slots = np.unique([article for article, _ in found.values()], return_inverse=True)
            table[np.ix_(places, [0, 2, 3])] = self._article_features(db, articles)[slots]
            table[places, 1] = [keyphraseness for _, keyphraseness in found.values()]
        return table

    def _article_features(self, db: sqlite3.Connection, articles: Ints) -> Floats:
        query = "SELECT source FROM link WHERE target = ?"
        sources = [[row[0] for row in db.execute(query, [article])] for article in articles.tolist()]
        sizes = np.array([len(own) for own in sources])
        flat = np.array([source for own in sources for source in own], dtype=int)
        shape = len(articles), max(flat.max(initial=0), articles.max()) + 1
        in_links = csr_array((np.ones(len(flat)), flat, np.append(0, sizes.cumsum())), shape)
        among = in_links[:, articles].toarray()
        related = relatedness((in_links @ in_links.T).toarray(), sizes, self.articles)
        np.fill_diagonal(related, 0)
        return np.column_stack(
            [
                among.sum(axis=0) + among.sum(axis=1),
                related.sum(axis=1) / max(len(articles) - 1, 1),
                -np.log2(np.maximum(sizes, 0.5) / self.articles),
            ]
        )


def relatedness(shared: Floats, in_links: Ints, articles: int) -> Floats:
    """Milne and Witten: 1 - log(larger / shared in-links) / log(articles / smaller), kept within 0 to 1."""
    sizes = np.maximum(in_links, 1)
    apart = np.log(np.maximum.outer(sizes, sizes) / np.maximum(shared, 1))
    scale = np.maximum(np.log(articles / np.minimum.outer(sizes, sizes)), 1e-9)
    return np.where(shared > 0, np.clip(1 - apart / scale, 0, 1), 0)
