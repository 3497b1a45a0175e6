"""The movies' ids, and which movies lack a synopsis or a poster."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from tagging import clock
from tagging.models import ArticleLookup, Movie, Poster, PosterLookup
from tagging.site.selectors import current_site

Rows = Iterable[Sequence[Any]]

# Articles get written, so a movie without one is worth another look after a while.
LOOK_AGAIN_AFTER = timedelta(days=90)
# TMDB's terms let us keep a poster for six months.
RENEW_POSTER_AFTER, KEEP_POSTER = timedelta(days=150), timedelta(days=180)


def id_column() -> str:
    """The header of the items' ids in a file that the site writes."""
    are_numbers = current_site().about_films and not Movie.objects.exclude(item_id="").exists()
    return "movieId" if are_numbers else "itemId"


def public_ids() -> dict[int, int | str]:
    """By primary key, each item's id as a file has it. Only a movieId is a number."""
    plain = int if current_site().about_films else str
    return {pk: item_id or plain(pk) for pk, item_id in Movie.objects.values_list("pk", "item_id")}


def with_public_ids(header: Sequence[str], rows: Rows) -> tuple[Sequence[str], Rows]:
    """A table whose movieId column holds primary keys, with the catalogue's own ids in their place."""
    if "movieId" not in header or id_column() == "movieId":
        return header, rows
    at, ids = header.index("movieId"), public_ids()
    with_ids = ((*row[:at], ids.get(row[at], row[at]), *row[at + 1 :]) for row in rows)
    return [*header[:at], "itemId", *header[at + 1 :]], with_ids


def movies_to_look_up() -> QuerySet[Movie]:
    """The movies to look up, most tagged first. A synopsis that staff deleted is not fetched again."""
    looked_up = ArticleLookup.objects.filter(
        Q(found=True) | Q(looked_up_at__gt=clock.now() - LOOK_AGAIN_AFTER),
        movie=OuterRef("pk"),
        imdb_id=OuterRef("imdb_id"),
    )
    return Movie.objects.filter(~Exists(looked_up), synopsis=None, imdb_id__gt=0).order_by("-num_apps", "pk")


def missing_synopses() -> dict[str, int]:
    """Count the movies without a synopsis."""
    missing = Movie.objects.filter(synopsis=None)
    with_id, waiting = missing.filter(imdb_id__gt=0).count(), movies_to_look_up().count()
    return {"waiting": waiting, "looked_up": with_id - waiting, "without_imdb_id": missing.count() - with_id}


def own_posters() -> QuerySet[Poster]:
    return Poster.objects.filter(fetched_at=None)


def fetched_posters() -> QuerySet[Poster]:
    return Poster.objects.filter(fetched_at__isnull=False)


def posters_to_look_up() -> QuerySet[Movie]:
    """Those due for renewal, and then the most tagged. A poster that staff removed is not fetched again."""
    looked_up = PosterLookup.objects.filter(
        Q(found=True, movie__image="") | Q(looked_up_at__gt=clock.now() - RENEW_POSTER_AFTER),
        movie=OuterRef("pk"),
        film_id=OuterRef("film_id"),
    )
    movies = Movie.objects.alias(film_id=Coalesce("tmdb_id", "imdb_id"), is_new=Q(image=""))
    own = own_posters().filter(movie=OuterRef("pk"))
    movies = movies.filter(~Exists(looked_up), ~Exists(own), film_id__isnull=False)
    return movies.order_by("is_new", "-num_apps", "pk")


def missing_posters() -> dict[str, int]:
    without_id = Movie.objects.filter(image="", tmdb_id=None, imdb_id=None)
    return {"waiting": posters_to_look_up().count(), "without_id": without_id.count()}
