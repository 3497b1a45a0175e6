"""Stores and removes posters. Each change needs a transaction that holds the site's lock."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from tagging.catalogue.selectors import own_posters
from tagging.common.batching import batched
from tagging.common.site import lock_site
from tagging.models import Movie, Poster, PosterLookup


def set_poster(movie_id: int, webp: bytes, *, credit: str = "", fetched_at: datetime | None = None) -> None:
    Poster(movie_id=movie_id, webp=webp, credit=credit, fetched_at=fetched_at).save()
    # Keyed, so that someone who has the same image can't work out its address on a closed site.
    Movie.objects.filter(pk=movie_id).update(image=salted_hmac("poster", webp).hexdigest()[:24])


def remove_posters(movie_ids: Collection[int]) -> None:
    Poster.objects.filter(pk__in=movie_ids).delete()
    Movie.objects.filter(pk__in=movie_ids).update(image="")


@transaction.atomic
def remove_own_posters(movies: QuerySet[Movie]) -> int:
    """Undo an import, so that a fetch brings back any TMDB posters that it replaced. Return how many went."""
    lock_site()
    movie_ids = list(own_posters().filter(movie__in=movies).values_list("pk", flat=True))
    for batch in batched(movie_ids, 2_000):
        remove_posters(batch)
        PosterLookup.objects.filter(pk__in=batch).delete()
    return len(movie_ids)
