"""Tests the thumb features on real people, by treating half of a survey's answers as thumbs.

python -m benchmarks.thumb_features [--seed N], on the site in TAGLENS_HOME, which it only reads.

The even-numbered raters' answers become thumbs, and the odd-numbered raters judge the rankers, pooled by
movie. Then they swap, and the two results are averaged. No rater ever judges their own thumbs.
"""

import argparse
import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import django
import numpy as np

from benchmarks.harness import print_table
from tagging.ranking import RANKERS, Application, Community, Rating, Thumb
from tagging.ranking.evaluation.folds import Folds
from tagging.ranking.evaluation.intervals import Jackknife, Measurement
from tagging.ranking.evaluation.run import BASELINE, NotEnoughLabelsError, check_enough
from tagging.ranking.evaluation.survey import ordered_survey
from tagging.ranking.learning.labels import NOT_SURE, VALUABLE_STARS
from tagging.text.tags import tag_key

Genres = Mapping[int, Sequence[str]] | None

MIN_TAGS, SHUFFLES = 4, 5
# user-avg and user-rating are left out: they read the judge's own thumbs, and a judge has none.
NAMES = (
    "concise",
    "extended",
    "all-implicit-explicit",
    "all-explicit",
    "hierarchical-value",
    "global-app-avg",
    "global-avg",
    "normalized-global-avg",
    "reputation",
    BASELINE,
    "random",
)
UNTRAINED = ("concise", "extended")


def as_thumbs(ratings: Sequence[Rating], applications: Sequence[Application]) -> list[Thumb]:
    """Three stars or more is up. As on the site, only a tag that the movie has can get a thumb."""
    applied = {(each.item, tag_key(each.tag)) for each in applications}
    return [
        Thumb(user, item, tag, stars >= VALUABLE_STARS)
        for user, item, tag, stars in ratings
        if stars != NOT_SURE and (item, tag_key(tag)) in applied
    ]


class Half:
    """Each ranker measured on the judges' ratings, with the given thumbs on the site and without."""

    def __init__(
        self, applications: Sequence[Application], genres: Genres, thumbs: list[Thumb], judges: list[Rating]
    ) -> None:
        self.thumbs = len(thumbs)
        self.without = self._measure(Community(applications, genres=genres), judges)
        self.with_thumbs = self._measure(Community(applications, thumbs, genres=genres), judges)

    def _measure(self, community: Community, judges: list[Rating]) -> dict[str, Measurement]:
        survey = ordered_survey(community, judges)
        folds = Folds(survey.labels, community.priors, "movie", MIN_TAGS, range(SHUFFLES), community)
        check_enough(folds, MIN_TAGS)
        jackknife = Jackknife(folds)
        if jackknife.kind != "movies and members":
            raise NotEnoughLabelsError(f"One half has only {folds.members} raters, which is too few.")
        self.movies = [survey.movies[code] for code in np.unique(folds.labels.item[folds.rows])]
        predicted = {
            f"{name}, starter weights": folds.predict(RANKERS[name], community.starter(name))
            for name in UNTRAINED
        }
        predicted |= {name: folds.predict(RANKERS[name]) for name in NAMES}
        return {name: jackknife.measure(predictions) for name, predictions in predicted.items()}


def averaged(halves: Sequence[Half], measured: Sequence[Measurement]) -> Measurement:
    """The mean of the halves' measurements. They share no member, but a movie is left out of both at once."""
    members, movies, overlap = zip(*(each.shifts for each in measured), strict=True)
    column = {movie: n for n, movie in enumerate(dict.fromkeys(m for half in halves for m in half.movies))}
    by_movie = np.zeros((len(movies[0]), len(column)))
    for half, shifts in zip(halves, movies, strict=True):
        by_movie[:, [column[movie] for movie in half.movies]] += shifts
    return replace(
        measured[0],
        values=np.mean([each.values for each in measured], axis=0),
        shifts=[shifts / len(halves) for shifts in (np.hstack(members), by_movie, np.hstack(overlap))],
        training_shifts=np.concatenate([each.training_shifts for each in measured]),
        effective=np.min([each.effective for each in measured], axis=0),
    )


def compare(
    applications: Sequence[Application],
    ratings: Sequence[Rating],
    first_half: set[Hashable],
    genres: Genres = None,
) -> tuple[list[Half], dict[str, list[Measurement]]]:
    """For each ranker: its measurement with thumbs, its gain over the baseline, and its gain from thumbs."""
    first = [rating for rating in ratings if rating.user in first_half]
    second = [rating for rating in ratings if rating.user not in first_half]
    halves = [
        Half(applications, genres, as_thumbs(givers, applications), judges)
        for givers, judges in ((first, second), (second, first))
    ]
    found = {
        name: averaged(halves, [half.with_thumbs[name] for half in halves]) for name in halves[0].without
    }
    return halves, {
        name: [own, own - found[BASELINE], own - averaged(halves, [half.without[name] for half in halves])]
        for name, own in found.items()
    }


def _shown(measurement: Measurement) -> str:
    found, style = measurement.intervals()["item_top_n"], "+.3f" if measurement.is_difference else ".3f"
    return f"{found.value:{style}} ({found.low:{style}} to {found.high:{style}})"


def main(seed: int | None) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "movielens.settings")
    django.setup()
    from tagging import models
    from tagging.serving.records import genres_of_tagged_movies, read_ratings

    applied = models.Application.objects.values_list("member", "movie", "tag__key")
    raters = models.SurveyRating.objects.values_list("member", "member__external_id").distinct()
    number = {member: int(given) if given.isdecimal() else member for member, given in raters}
    if seed is not None:
        number = dict(zip(sorted(number), np.random.default_rng(seed).permutation(len(number)), strict=True))
    even = {member for member in number if number[member] % 2 == 0}
    try:
        halves, found = compare(
            [Application(*row) for row in applied], read_ratings(), even, genres_of_tagged_movies()
        )
    except NotEnoughLabelsError as error:
        raise SystemExit(f"Each half of the raters must support an evaluation. {error}") from error
    for half in halves:
        print(f"{half.thumbs:,} thumbs, judged on {len(half.movies)} movies")
    print_table(
        ["Ranker", "item-top-3 with thumbs", f"Gain over {BASELINE}", "Gain from the thumbs"],
        ([name, *map(_shown, measurements)] for name, measurements in found.items()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, help="halve the raters at random, not by even and odd numbers")
    main(parser.parse_args().seed)
