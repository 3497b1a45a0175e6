"""The simulated movies, tags and survey ratings that the site starts with, as files to import."""

import csv
from itertools import product
from pathlib import Path
from random import Random

MOVIES = range(1, 61)
TAGGERS = range(1, 31)
RATERS = range(31, 61)  # training limits how many labels come from one person
_WORDS = product(
    ["dark", "quiet", "lost", "frozen", "secret", "golden"],
    ["harbour", "desert", "wedding", "robot", "forest", "trial", "circus", "voyage"],
)
TAGS = [" ".join(words) for words in _WORDS]
TAGS_OF_A_MOVIE = 10


def aptness(movie: int, tag: str) -> float:
    """The chance that a member likes the tag there. Apt tags are applied more, which a ranker can learn."""
    return Random(f"{movie} {tag}").random()


def write_catalogue(folder: Path, chance: Random) -> Path:
    tags_of = {movie: chance.sample(TAGS, TAGS_OF_A_MOVIE) for movie in MOVIES}
    movie_tags = [(movie, tag, aptness(movie, tag)) for movie in MOVIES for tag in tags_of[movie]]
    files = {
        "movies": [("movieId", "title", "genres")]
        + [(movie, f"Simulated film {movie} (2001)", "Drama") for movie in MOVIES],
        "synopses": [("movieId", "synopsis")]
        + [(movie, _synopsis(tags_of[movie][:5] + chance.sample(TAGS, 5))) for movie in MOVIES[:20]],
        "tags": [("userId", "movieId", "tag")]
        + [
            (tagger, movie, tag)
            for movie, tag, apt in movie_tags
            for tagger in chance.sample(TAGGERS, 1 + int(4 * apt * chance.random()))
        ],
        "survey": [("userId", "movieId", "tag", "rating")]
        + [
            (chance.choice(RATERS), movie, tag, 5 if chance.random() < apt else 1)
            for movie, tag, apt in movie_tags
        ],
    }
    folder.mkdir()
    for name, rows in files.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder


def _synopsis(phrases: list[str]) -> str:
    return " ".join(f"There is a {phrase}." for phrase in phrases)
