"""The default model, which scores a text's phrases and similar documents' tags, and its stored form.

A stored model is a compressed .npz of plain arrays, one of which is a JSON header.
"""

import io
import json
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile

import numpy as np

from tagging.suggest.default.features import describe
from tagging.suggest.default.genres import Genres
from tagging.suggest.default.index import TrainingIndex, build_index
from tagging.suggest.default.scorer import Scorer, fit_scorer
from tagging.suggest.default.sparse import Rows
from tagging.suggest.default.vocabulary import Vocabulary
from tagging.suggest.documents import Example
from tagging.suggest.errors import SuggestionError
from tagging.suggest.language.phrases import Phrases

# All documents go into the index, but a sample of this size is enough to fit the scorer.
MOST_SCORER_DOCUMENTS = 1_500
MOST_GENRE_SCORER_DOCUMENTS = 2_500
FEWEST_OF_A_CLASS = 5
FEWEST_WITH_GENRES = 20

# Increase this with any change to the keys or features, because the stored weights depend on them.
FORMAT_VERSION = 2
# Format 1 is format 2 without genres.
READABLE_FORMATS = (1, FORMAT_VERSION)

_VECTORS = ("counts", "tag_words", "cue_documents")
_MATRICES = ("tags", "postings", "cues")


class Scored(NamedTuple):
    key: str
    probability: float


@dataclass(frozen=True)
class DefaultModel:
    index: TrainingIndex
    scorer: Scorer
    """The scorer for a text without genres."""
    new_phrases: bool
    """Whether a phrase that nobody has used as a tag is a candidate."""
    by_genre: tuple[Genres, Scorer] | None = None
    """The scorer for a text with genres. It is None if too few training documents had genres."""
    about_films: bool = True
    """Whether synonyms such as "cartoon" and "animation" hold."""

    @classmethod
    def fit(cls, examples: Sequence[Example], *, new_phrases: bool, about_films: bool = True) -> Self:
        index, genres = (
            build_index(examples),
            Genres.of([example.genres for example in examples], about_films),
        )
        order = np.random.default_rng(0).permutation(len(examples)).tolist()

        def fit_on(documents: list[int], *, with_genres: bool) -> Scorer | None:
            features, labels = [], list[bool]()
            for own in documents:
                example = examples[own]
                known = (genres, genres.ids(example.genres)) if with_genres else None
                described = describe(index, example.phrases, new_phrases=new_phrases, own=own, genres=known)
                features.append(described.features)
                labels += [key in example.gold for key in described.keys]
            if min(labels.count(True), labels.count(False)) < FEWEST_OF_A_CLASS:
                return None
            return fit_scorer(np.concatenate(features), np.array(labels))

        if not (scorer := fit_on(order[:MOST_SCORER_DOCUMENTS], with_genres=False)):
            raise SuggestionError(
                "There is too little to learn from: it takes several tags that are each on several texts."
            )
        with_known_genres = [own for own in order if examples[own].genres][:MOST_GENRE_SCORER_DOCUMENTS]
        genre_scorer = (
            fit_on(with_known_genres, with_genres=True)
            if len(with_known_genres) >= FEWEST_WITH_GENRES
            else None
        )
        return cls(index, scorer, new_phrases, (genres, genre_scorer) if genre_scorer else None, about_films)

    def rank(self, phrases: Phrases, genre_keys: Collection[str] = ()) -> list[Scored]:
        scorer, known = self.scorer, None
        if self.by_genre:
            genres, genre_scorer = self.by_genre
            if len(ids := genres.ids(genre_keys)):
                scorer, known = genre_scorer, (genres, ids)
        keys, features = describe(self.index, phrases, new_phrases=self.new_phrases, genres=known)
        scored = map(Scored, keys, scorer.probabilities(features).tolist())
        return sorted(scored, key=lambda candidate: -candidate.probability)


def pack(model: DefaultModel, vocabulary: Vocabulary) -> bytes:
    header = {"version": FORMAT_VERSION, "keys": model.index.keys, "new_phrases": model.new_phrases}
    header |= {"spellings": vocabulary.spellings, "names": sorted(vocabulary.names)}
    header["about_films"] = model.about_films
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
    index, by_genre = TrainingIndex(header["keys"], **parts), None
    about_films = header.get("about_films", True)
    if genres := header.get("genres"):
        by_genre = Genres(genres, index.documents, rows("genres"), about_films), scorer("genre_scorer")
    return DefaultModel(index, scorer("scorer"), header["new_phrases"], by_genre, about_films)
