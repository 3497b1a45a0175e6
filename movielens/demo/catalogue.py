"""The demo's model-written films, and how apt each of their tags is."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tagging.text.tags import tag_key

FILMS = Path(__file__).with_name("films")

# In log-odds of a thumb up.
FIRST_FACTUAL, LAST_FACTUAL, SUBJECTIVE, PERSONAL, UNRELATED = 3.0, 0.0, -1.3, -2.6, -8.0


@dataclass(frozen=True)
class Film:
    id: int
    title: str
    genres: list[str]
    imdb: int
    tmdb: int
    fame: int  # 1 to 5
    synopsis: str
    factual: list[str]  # the most apt first
    subjective: list[str]
    personal: list[str]


def read_films() -> list[Film]:
    files = (tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(FILMS.glob("*.toml")))
    return [Film(**film) for file in files for film in file["film"]]


def list_names(films: Sequence[Film]) -> list[str]:
    """The personal tags that are common enough to suit any film."""
    uses = Counter(tag for film in films for tag in film.personal)
    return [tag for tag, count in uses.most_common() if count >= 10]


class Aptness:
    """The log-odds that a tag's class adds to members' taste. How often it was applied plays no part."""

    def __init__(self, films: Sequence[Film]) -> None:
        self._of_pair: dict[tuple[int, str], float] = {}
        anywhere = list_names(films)
        for film in films:
            step = (LAST_FACTUAL - FIRST_FACTUAL) / len(film.factual)
            values = {
                **dict.fromkeys(anywhere + film.personal, PERSONAL),
                **dict.fromkeys(film.subjective, SUBJECTIVE),
                **{tag: FIRST_FACTUAL + rank * step for rank, tag in enumerate(film.factual)},
            }
            self._of_pair |= {(film.id, tag_key(tag)): value for tag, value in values.items()}

    def __call__(self, movie: int, key: str) -> float:
        return self._of_pair.get((movie, key), UNRELATED)
