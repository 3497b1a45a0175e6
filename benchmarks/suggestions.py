"""The tag suggester's accuracy on movies, and its speed and memory at the limit of its training data.

python benchmarks/suggestions.py movies SYNOPSES ML_LATEST
python benchmarks/suggestions.py scale SYNOPSES
"""

import argparse
import csv
import resource
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tagging.suggest import Document, Suggester, SuggestionError
from tagging.suggest.documents import agreed_tags, make_examples, shared_tags, tag_sets_of, votes
from tagging.suggest.language.phrases import find_phrases
from tagging.suggest.language.words import phrase_key
from tagging.suggest.paper.evaluation import TOP, Fold, accuracy, as_run, split
from tagging.suggest.paper.models import NAMED
from tagging.suggest.suggester import FLOOR

MOVIE_FOLDS = 5
SIMULATED_DOCUMENTS, SIMULATED_TAGS, SIMULATED_MEMBERS = 10_000, 140_000, 15_000
SIMULATED_GENRES = 19

T = TypeVar("T")


def timed(what: str, work: Callable[[], T]) -> T:
    start = time.process_time()
    result = work()
    print(f"{what}: {time.process_time() - start:.1f} CPU seconds", flush=True)
    return result


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_movies(synopses: Path, movielens: Path) -> list[Document]:
    tags: dict[str, dict[Hashable, list[str]]] = defaultdict(dict)
    for row in rows(movielens / "tags.csv"):
        tags[row["movieId"]].setdefault(row["userId"], []).append(row["tag"])
    genres = {
        row["movieId"]: set(row["genres"].split("|")) - {"(no genres listed)"}
        for row in rows(movielens / "movies.csv")
    }
    return [
        Document(row["synopsis"], tags[row["movieId"]], genres[row["movieId"]])
        for row in rows(synopses / "synopses.csv")
    ]


def tags_for(
    suggester: Suggester, text: str, genres: Collection[str] = (), floor: float = FLOOR
) -> list[str]:
    try:
        return [tag for tag, _ in suggester.suggest(text, genres=genres, floor=floor)]
    except SuggestionError:
        return []


def held_out_lists(train: Sequence[Document], test: Sequence[Document]) -> dict[str, list[list[str]]]:
    """Every model learns from the same tags, judged shared or private on the training movies alone."""
    suggester, examples = Suggester.train(train), make_examples(train, shared_tags)
    commonest = [
        key for key, _ in Counter(key for one in examples for key in sorted(one.gold)).most_common(TOP)
    ]
    fold = Fold(examples, [find_phrases(movie.text) for movie in test], {})
    served = {
        "default, text alone": [tags_for(suggester, movie.text, floor=0) for movie in test],
        "default, no floor": [tags_for(suggester, movie.text, movie.genres, floor=0) for movie in test],
        "default, as served": [tags_for(suggester, movie.text, movie.genres) for movie in test],
    }
    return {
        "five commonest": [commonest] * len(test),
        "maui": fold.suggest(as_run(NAMED["maui"], has_wikipedia=False)),
    } | {name: [list(map(phrase_key, one)) for one in lists] for name, lists in served.items()}


def report(title: str, suggested: dict[str, dict[int, list[str]]], gold: Sequence[frozenset[str]]) -> None:
    judged = [movie for movie, tags in enumerate(gold) if tags]
    print(f"\n{title}: {len(judged):,} movies")
    for name, by_movie in suggested.items():
        lists, right = [by_movie[movie] for movie in judged], [gold[movie] for movie in judged]
        precision, recall, f = accuracy(lists, right)
        length = np.mean([len(keys) for keys in lists])
        print(
            f"{name:20} P {precision:4.1f}  R {recall:4.1f}  F {f:4.1f}  "
            f"{length:.1f} tags a movie, {precision * TOP / length:.1f}% of them right"
        )


def movies(synopses: Path, movielens: Path) -> None:
    tagged = [movie for movie in read_movies(synopses, movielens) if movie.tags]
    suggested: dict[str, dict[int, list[str]]] = defaultdict(dict)
    for held_out in split(len(tagged), MOVIE_FOLDS, seed=0):
        train = [tagged[place] for place in np.setdiff1d(np.arange(len(tagged)), held_out)]
        for name, lists in held_out_lists(train, [tagged[place] for place in held_out]).items():
            suggested[name].update(zip(held_out, lists, strict=True))
    corpus = [tag_sets_of(movie) for movie in tagged]
    report("Shared tags", suggested, shared_tags(corpus))
    report("Tags that two taggers gave the movie", suggested, agreed_tags(corpus))
    report("Any tag", suggested, [frozenset(votes(tag_sets)) for tag_sets in corpus])


def speed(documents: Sequence[Document], asked: Sequence[Document]) -> None:
    stored = timed("Train and save", lambda: Suggester.train(documents).to_bytes())
    suggester = timed(f"Load {len(stored) / 1e6:.1f} MB", lambda: Suggester.from_bytes(stored))
    lists = timed(
        f"Suggest for {len(asked):,}", lambda: [tags_for(suggester, one.text, one.genres) for one in asked]
    )
    print(f"Learned from {suggester.document_count:,} texts; {sum(map(bool, lists)):,} got a suggestion")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def scale(synopses: Path) -> None:
    """Simulated: texts are sentences of real synopses drawn at random, and tags follow Zipf's law."""
    sentences = [part for row in rows(synopses / "synopses.csv") for part in row["synopsis"].split(". ")]
    random = np.random.default_rng(0)
    documents = []
    for number in range(SIMULATED_DOCUMENTS):
        text = ". ".join(sentences[place] for place in random.integers(len(sentences), size=4))
        drawn = (SIMULATED_TAGS ** random.random(20)).astype(int).tolist()
        rare = [(4 * number + place) % SIMULATED_TAGS for place in range(4)]
        tags = [f"tag{tag}" for tag in drawn + rare] + text.lower().split()[5:7]
        members = random.integers(SIMULATED_MEMBERS, size=3).tolist()
        genres = [f"genre{genre}" for genre in random.integers(SIMULATED_GENRES, size=2)]
        by_member = {member: tags[place::3] for place, member in enumerate(members)}
        documents.append(Document(text, by_member, genres))
    print(f"Simulated: {SIMULATED_DOCUMENTS:,} tagged documents and over {SIMULATED_TAGS:,} tags")
    speed(documents, documents[:1_000])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parts = {movies: ["synopses", "movielens"], scale: ["synopses"]}
    for run, folders in parts.items():
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        for folder in folders:
            command.add_argument(folder, type=Path)
    options = vars(parser.parse_args())
    options.pop("run")(**options)


if __name__ == "__main__":
    main()
