"""A small simulated site with enough labels to train and evaluate on."""

from datetime import UTC, datetime

from benchmarks.studies.simulated_site import SimulatedSite
from tagging.datasets.records import ApplicationRecord, MovieRecord, RatingRecord, ThumbRecord
from tagging.transfer.importing import store_records

MOVIES = 90


def make_labelled_site(thumbs=0, ratings=900):
    site = SimulatedSite(users=30, movies=MOVIES, tags=120, applications=1_000)
    store_records(
        movies=[MovieRecord(movie + 1, f"Lantern {movie} (1999)") for movie in range(MOVIES)],
        applications=[ApplicationRecord(str(u), m + 1, t, _at(s)) for u, m, t, s in site.applications()],
        ratings=[RatingRecord(str(u), m + 1, t, stars) for u, m, t, stars in site.ratings(ratings)],
        thumbs=[ThumbRecord(str(u), m + 1, t, up, _at(s)) for u, m, t, up, s in site.thumbs(thumbs)],
    )


def _at(seconds):
    return datetime.fromtimestamp(1_500_000_000 + int(seconds), UTC)
