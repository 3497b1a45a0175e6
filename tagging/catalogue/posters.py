"""Stores and removes posters. Call these in a transaction that holds the site's lock."""

from collections.abc import Collection
from datetime import datetime

from django.utils.crypto import salted_hmac

from tagging.models import Movie, Poster


def set_poster(movie_id: int, webp: bytes, *, credit: str = "", fetched_at: datetime | None = None) -> None:
    Poster(movie_id=movie_id, webp=webp, credit=credit, fetched_at=fetched_at).save()
    # Keyed, so that someone who has the same image can't work out its address on a closed site.
    Movie.objects.filter(pk=movie_id).update(image=salted_hmac("poster", webp).hexdigest()[:24])


def remove_posters(movie_ids: Collection[int]) -> None:
    Poster.objects.filter(pk__in=movie_ids).delete()
    Movie.objects.filter(pk__in=movie_ids).update(image="")
