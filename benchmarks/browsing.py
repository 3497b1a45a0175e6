"""How good a tag's movies and "More like this" are, each beside baselines.

python -m benchmarks.browsing, on the site in TAGLENS_HOME, which it leaves as it was.

The site's survey ratings judge a tag's movies, and its synopses judge "More like this".
Neither list reads them.
"""

import argparse
import os
from collections import defaultdict
from math import sqrt
from statistics import fmean

import django
import numpy as np

from benchmarks.harness import print_table

TOP = 3
ASKED_MOVIES = 500


def top_precision(scores, labels):
    """The mean label of the three best, with ties at their expected value."""
    scores, labels = np.array(scores, dtype=float), np.array(labels)
    third = np.sort(scores)[-TOP]
    above = scores > third
    return (labels[above].sum() + (TOP - above.sum()) * labels[scores == third].mean()) / TOP


def against(values, baseline):
    gains = np.subtract(values, baseline)
    margin = 1.96 * gains.std(ddof=1) / sqrt(len(gains))
    return [f"{fmean(values):.3f}", f"{gains.mean():+.3f} ± {margin:.3f}"]


def judged(ratings, pairs, fewest):
    """By tag and movie, the share of raters who say that an applied tag fits."""
    answers = defaultdict(lambda: defaultdict(list))
    for _, movie, tag, stars in ratings:
        if (movie, tag) in pairs:
            answers[tag][movie].append(stars >= 3)
    enough = {tag: movies for tag, movies in answers.items() if len(movies) >= fewest}
    return {tag: {movie: fmean(each) for movie, each in movies.items()} for tag, movies in enough.items()}


def precisions(labels, score):
    return [
        top_precision([score(movie, tag) for movie in movies], list(movies.values()))
        for tag, movies in labels.items()
    ]


def page_order(tag_ids):
    """A score that follows each tag's page."""
    from tagging.models import Tag
    from tagging.search.movies import search_movies

    places = {
        (movie, tag.pk): -place
        for tag in Tag.objects.filter(pk__in=tag_ids)
        for place, movie in enumerate(search_movies(tags=[tag], spoilers=True).values_list("pk", flat=True))
    }
    return lambda movie, tag: places[movie, tag]


def compare_orders(ratings, pairs, fewest):
    labels = judged(ratings, pairs, fewest)
    orders = {
        "The movie's applications, as in 0.1.0": lambda *pair: pairs[pair].movie.num_apps,
        "Random": lambda *pair: 0,
        "The tag's applications to the movie, n": lambda *pair: pairs[pair].num_apps,
        "n / sqrt(the movie's applications + 5)": lambda *pair: (
            pairs[pair].num_apps / sqrt(pairs[pair].movie.num_apps + 5)
        ),
        "Fit, as on the page": page_order(labels),
    }
    results = {name: precisions(labels, score) for name, score in orders.items()}
    print(f"{len(labels)} tags with {fewest} or more judged movies\n")
    print_table(
        ["Order", "Top-3 precision", "Against random"],
        [[name, *against(values, results["Random"])] for name, values in results.items()],
    )


def compare_with_thumbs(ratings, pairs, fewest):
    """Half of the raters' answers stand in for thumbs, and the other half judges. Then they swap."""
    from django.db import transaction

    from tagging.common.db import update_rows
    from tagging.models import MovieTag
    from tagging.tags.fit_storing import store_fit

    without, with_thumbs = defaultdict(list), defaultdict(list)
    for half in (0, 1):
        labels = judged([row for row in ratings if row[0] % 2 != half], pairs, fewest)
        thumbs = defaultdict(list)
        for member, movie, tag, stars in ratings:
            if member % 2 == half and tag in labels and (movie, tag) in pairs:
                thumbs[pairs[movie, tag]].append(stars >= 3)
        for tag, value in zip(labels, precisions(labels, page_order(labels)), strict=True):
            without[tag].append(value)
        with transaction.atomic():
            rows = [(pair.pk, pair.ups + sum(ups), pair.thumbs + len(ups)) for pair, ups in thumbs.items()]
            update_rows(MovieTag, ("ups", "thumbs"), rows)
            for pair in thumbs:
                store_fit(pair.movie_id, pair.tag_id)
            for tag, value in zip(labels, precisions(labels, page_order(labels)), strict=True):
                with_thumbs[tag].append(value)
            transaction.set_rollback(True)
    before, after = ([fmean(values) for values in each.values()] for each in (without, with_thumbs))
    print_table(
        [f"{len(before)} tags, judged by half of the raters", "Top-3 precision", "Gain"],
        [["Fit", f"{fmean(before):.3f}", ""], ["With the other half as thumbs", *against(after, before)]],
    )


def compare_similar():
    """The mean TF-IDF cosine of a movie's synopsis with those of the listed movies that have one."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    from tagging.models import Movie, Synopsis
    from tagging.search.similar import MOVIES_SHOWN, more_like
    from tagging.serving.records import genres_of_tagged_movies

    texts = dict(Synopsis.objects.values_list("movie", "text"))
    vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts.values())
    row = {movie: place for place, movie in enumerate(texts)}
    tagged = list(Movie.objects.filter(num_apps__gt=0).order_by("-num_apps", "id"))
    listed = genres_of_tagged_movies()
    names = sorted({name for each in listed.values() for name in each})
    genres = np.array([[name in listed[movie.pk] for name in names] for movie in tagged])

    def by_genre(movie):
        own = genres[tagged.index(movie)]
        overlap = (genres & own).sum(axis=1) / (genres | own).sum(axis=1).clip(1)
        closest = (tagged[place] for place in np.argsort(-overlap, kind="stable")[: MOVIES_SHOWN + 1])
        return [other for other in closest if other != movie][:MOVIES_SHOWN]

    def closeness(movie, others):
        rows = [row[other.pk] for other in others if other.pk in row]
        return (vectors[rows] @ vectors[row[movie.pk]].T).mean() if rows else 0.0

    lists = {
        "Same genres, the most tagged first": by_genre,
        "More like this": lambda movie: [pick.movie for pick in more_like(movie)],
    }
    described = [movie for movie in tagged if movie.pk in row]
    rest = described[ASKED_MOVIES:]
    samples = {"most tagged": described[:ASKED_MOVIES], "others": rest[:: max(len(rest) // ASKED_MOVIES, 1)]}
    for kind, movies in samples.items():
        if len(movies) > 1:
            results = {name: [closeness(movie, of(movie)) for movie in movies] for name, of in lists.items()}
            baseline = next(iter(results.values()))
            print_table(
                [f"{len(movies)} {kind}", "Synopsis cosine", "Against genres"],
                [[name, *against(values, baseline)] for name, values in results.items()],
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fewest", type=int, default=6, help="judged movies that a tag needs")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "movielens.settings")
    django.setup()
    from tagging.models import MovieTag, SurveyRating, Synopsis

    pairs = {
        (pair.movie_id, pair.tag_id): pair for pair in MovieTag.objects.visible().select_related("movie")
    }
    ratings = list(SurveyRating.objects.values_list("member", "movie", "tag", "stars"))
    if ratings:
        compare_orders(ratings, pairs, options.fewest)
        compare_with_thumbs(ratings, pairs, options.fewest)
    if Synopsis.objects.exists():
        compare_similar()


if __name__ == "__main__":
    main()
