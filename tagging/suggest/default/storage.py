"""A trained model as bytes: a compressed .npz of plain arrays, one of which is a JSON header."""

import io
import json
import zlib
from typing import Any
from zipfile import BadZipFile

import numpy as np

from tagging.suggest.default.genres import Genres
from tagging.suggest.default.index import TrainingIndex
from tagging.suggest.default.model import DefaultModel
from tagging.suggest.default.scorer import Scorer
from tagging.suggest.default.sparse import Rows
from tagging.suggest.default.vocabulary import Vocabulary
from tagging.suggest.errors import SuggestionError

# Increase this with any change to the keys or features, because the stored weights depend on them.
FORMAT_VERSION = 2
# Format 1 is format 2 without genres.
READABLE_FORMATS = (1, FORMAT_VERSION)

_VECTORS = ("counts", "tag_words", "cue_documents")
_MATRICES = ("tags", "postings", "cues")


def pack(model: DefaultModel, vocabulary: Vocabulary) -> bytes:
    header = {"version": FORMAT_VERSION, "keys": model.index.keys, "new_phrases": model.new_phrases}
    header |= {"spellings": vocabulary.spellings, "names": sorted(vocabulary.names)}
    groups = {name: getattr(model.index, name) for name in _MATRICES} | {"scorer": model.scorer}
    if model.by_genre:
        genres, scorer = model.by_genre
        header["genres"] = genres.keys
        groups |= {"genres": genres.documents, "genre_scorer": scorer}
    arrays = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    arrays |= {name: getattr(model.index, name) for name in _VECTORS}
    arrays |= {
        f"{name}.{part}": array for name, group in groups.items() for part, array in group._asdict().items()
    }
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def unpack(data: bytes | memoryview) -> tuple[DefaultModel, Vocabulary]:
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["version"] in READABLE_FORMATS:
                return _model(header, arrays), Vocabulary(header["spellings"], frozenset(header["names"]))
    except (BadZipFile, EOFError, KeyError, ValueError, zlib.error) as error:
        raise SuggestionError("The stored suggester is damaged. Train it again.") from error
    raise SuggestionError(
        f"The stored suggester has format {header['version']}, and this release reads up to "
        f"{FORMAT_VERSION}. Train it again."
    )


def _model(header: dict[str, Any], arrays: Any) -> DefaultModel:
    def rows(name: str) -> Rows:
        return Rows(*(arrays[f"{name}.{part}"] for part in Rows._fields))

    def scorer(name: str) -> Scorer:
        return Scorer(*(arrays[f"{name}.{part}"] for part in Scorer._fields))

    parts: dict[str, Any] = {name: arrays[name] for name in _VECTORS}
    parts |= {name: rows(name) for name in _MATRICES}
    index, genres = TrainingIndex(header["keys"], **parts), header.get("genres")
    by_genre = (Genres(genres, index.documents, rows("genres")), scorer("genre_scorer")) if genres else None
    return DefaultModel(index, scorer("scorer"), header["new_phrases"], by_genre)
