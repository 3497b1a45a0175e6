"""Adds and edits items outside an import: in the admin, or for a host site."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from secrets import choice
from typing import NamedTuple

from django.db import transaction

from tagging.common.db import update_rows
from tagging.common.site import lock_site, update_site
from tagging.films.titles import with_year
from tagging.models import Genre, Movie, Synopsis
from tagging.search.indexing import index_movies
from tagging.suggestions.suggesting import read_again
from tagging.text.ids import movie_id_of, stored_item_id
from tagging.text.titles import genre_key

_DESCRIBED = ("listed_title", *Movie.READ_FROM_A_TITLE, "url")
# Far above MovieLens's ids, yet within 32 bits and the 11 digits that Excel shows unrounded.
OWN_IDS = range(1_000_000_000, 2_000_000_000)


def claim_movie_id() -> int:
    """Return an unused id for a new movie, which must be saved in the same transaction.

    The id is random, because a counter would reuse the ids of deleted movies and clash with other sites'
    exports.
    """
    lock_site()
    while True:
        if not Movie.objects.filter(pk=(movie_id := choice(OWN_IDS))).exists():
            return movie_id


def genre_ids(names: Iterable[str]) -> dict[str, int]:
    """Map each name to its genre, adding the genres that are new."""
    ids = {genre_key(name): pk for pk, name in Genre.objects.values_list("pk", "name")}
    keys = {name: genre_key(name) for name in dict.fromkeys(names)}
    for name, key in keys.items():
        if key not in ids:
            ids[key] = Genre.objects.get_or_create(name=name)[0].pk
    return {name: ids[key] for name, key in keys.items()}


class Item(NamedTuple):
    """Checked values. None leaves a stored value alone."""

    id: str
    title: str
    year: int | None = None
    genres: Sequence[str] | None = None
    synopsis: str | None = None
    url: str | None = None


@transaction.atomic
def save_items(items: Sequence[Item]) -> tuple[int, int]:
    """Add or update the items, and return how many were added and how many changed.

    Unlike an import, this overwrites what is stored. An empty site becomes one that is not about films.
    """
    is_film = lock_site().about_films
    if items and not Movie.objects.exists():
        update_site(about_films=(is_film := False))
    by_pk = {movie_id_of(item.id): item for item in items}
    stored, described = Movie.objects.in_bulk(by_pk), attrgetter("pk", *_DESCRIBED)
    new, changed = [], []
    for pk, item in by_pk.items():
        movie = stored.get(pk) or Movie(pk=pk, item_id=stored_item_id(item.id))
        before = described(movie)
        movie.year = item.year or movie.year
        movie.set_title(with_year(item.title, movie.year) if is_film else item.title, is_film=is_film)
        movie.url = movie.url if item.url is None else item.url
        if pk not in stored:
            new.append(movie)
        elif described(movie) != before:
            changed.append(movie)
    Movie.objects.bulk_create(new)
    if changed:
        update_rows(Movie, _DESCRIBED, list(map(described, changed)))
    index_movies([movie.pk for movie in new + changed])
    touched = {movie.pk for movie in changed} | _save_genres(by_pk) | _save_synopses(by_pk)
    return len(new), len(touched & stored.keys())


def _save_genres(items: dict[int, Item]) -> set[int]:
    given = {pk: item.genres for pk, item in items.items() if item.genres is not None}
    ids, through = genre_ids(name for names in given.values() for name in names), Movie.genres.through
    wanted = {(pk, ids[name]) for pk, names in given.items() for name in names}
    stored = set(through.objects.filter(movie__in=given).values_list("movie", "genre"))
    if changed := {pk for pk, _ in wanted ^ stored}:
        through.objects.filter(movie__in=changed).delete()
        through.objects.bulk_create(
            through(movie_id=pk, genre_id=genre) for pk, genre in wanted if pk in changed
        )
    return changed


def _save_synopses(items: dict[int, Item]) -> set[int]:
    stored = dict(Synopsis.objects.filter(pk__in=items).values_list("pk", "text"))
    changed = {
        pk: item.synopsis
        for pk, item in items.items()
        if item.synopsis is not None and item.synopsis != stored.get(pk, "")
    }
    # The old text's source and licence go with it.
    Synopsis.objects.filter(pk__in=changed).delete()
    Synopsis.objects.bulk_create(Synopsis(movie_id=pk, text=text) for pk, text in changed.items() if text)
    for pk in changed.keys() & stored.keys():
        read_again(pk)
    return set(changed)
