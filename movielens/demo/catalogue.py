"""The demo's model-written films, and how apt each of their tags is."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from experiments.simulation.taste import Stars
from tagging.text.tags import tag_key

FILMS = Path(__file__).with_name("films")

# In stars, on which simulated members base their thumbs. Hardly anyone likes a tag below one.
FIRST_FACTUAL, LAST_FACTUAL, SUBJECTIVE, PERSONAL = 4.8, 1.8, 0.5, -0.8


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


def aptness(films: Sequence[Film]) -> Stars:
    """The stars that each tag's class gives it. How often it was applied plays no part."""
    stars: dict[tuple[int, str], float] = {}
    anywhere = list_names(films)
    for film in films:
        step = (LAST_FACTUAL - FIRST_FACTUAL) / len(film.factual)
        of_tag = {
            **dict.fromkeys(anywhere + film.personal, PERSONAL),
            **dict.fromkeys(film.subjective, SUBJECTIVE),
            **{tag: FIRST_FACTUAL + rank * step for rank, tag in enumerate(film.factual)},
        }
        stars |= {(film.id, tag_key(tag)): value for tag, value in of_tag.items()}
    return stars
