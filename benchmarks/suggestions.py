"""The tag suggester's accuracy on movies.

python -m benchmarks.suggestions SYNOPSES ML_LATEST
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from pathlib import Path

import numpy as np

from tagging.suggest import Document, Suggester, SuggestionError
from tagging.suggest.documents import agreed_tags, make_examples, shared_tags, tag_sets_of, votes
from tagging.suggest.language.phrases import find_phrases
from tagging.suggest.language.words import phrase_key
from tagging.suggest.paper.evaluation import TOP, Fold, accuracy, as_run, split
from tagging.suggest.paper.models import NAMED
from tagging.suggest.suggester import FLOOR

MOVIE_FOLDS = 5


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("synopses", type=Path)
    parser.add_argument("movielens", type=Path)
    movies(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
