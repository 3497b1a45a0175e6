from datetime import datetime

from experiments.simulation.taste import Taste
from movielens.demo.catalogue import Aptness, Film, read_films
from movielens.demo.community import Community
from tagging import clock
from tagging.datasets.records import LinkRecord, MovieRecord, SynopsisRecord
from tagging.services import jobs, training
from tagging.services.importing import store_records

SEED = 2009
SOURCE = "demo"
SYNOPSIS_CREDIT = "Model-written for this demo."


def load_demo() -> None:
    """Fill an empty site."""
    films = read_films()
    _store_community(films, Taste(SEED, Aptness(films)), clock.now())
    jobs.run_nightly(training.JOB, training.train_rankers)


def _store_community(films: list[Film], taste: Taste, until: datetime) -> None:
    community = Community(films, taste, until)
    store_records(
        movies=(MovieRecord(film.id, film.title, tuple(film.genres)) for film in films),
        links=(LinkRecord(film.id, film.imdb, film.tmdb) for film in films),
        synopses=(SynopsisRecord(film.id, film.synopsis, SYNOPSIS_CREDIT) for film in films),
        applications=community.applications,
        thumbs=community.thumbs(),
        searches=community.searches(),
        ratings=community.ratings(),
        source=SOURCE,
    )
