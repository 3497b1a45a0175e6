"""Keeping the search keys of titles and tag names up to date."""

from collections import defaultdict
from collections.abc import Callable, Collection
from operator import attrgetter
from typing import Any

from django.db import connection
from django.db.models import Case, Exists, F, OuterRef, QuerySet, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThanOrEqual

from tagging.common.batching import batched
from tagging.common.db import execute, insert_many, large_cache, update_rows
from tagging.common.jobs import storing
from tagging.models import Movie, Tag, TagKey, TitleKey
from tagging.models.search import TIERS
from tagging.search.keys import tag_keys, title_keys
from tagging.site.selectors import current_site

BATCH = 2_000
_COLUMNS = ("owner_id", "text", "tier")


def index_movies(ids: Collection[int]) -> None:
    """Call this in the transaction that saves the titles, with the site locked."""
    TitleKey.objects.filter(owner__in=ids).delete()
    _store_title_keys(Movie.objects.filter(pk__in=ids))


def index_tags(tags: QuerySet[Tag]) -> None:
    """Call this in the transaction that creates or renames the tags."""
    TagKey.objects.filter(owner__in=tags).delete()
    _store_tag_keys(tags)


def update_index() -> None:
    """Index the movies and tags that have no keys, and update the tiers of the rest. Safe to repeat."""
    with large_cache():
        _move_tiers(TitleKey.objects.all(), F("owner__num_apps"))
        _move_tiers(TagKey.objects.all(), _members("owner__"))
        _add_missing(Movie, TitleKey, _store_title_keys)
        _add_missing(Tag, TagKey, _store_tag_keys)


def reread_titles() -> None:
    """Parse the titles that have no keys again. `migrate` calls it, since the rules may have changed.

    A migration can't do this: it would need its own copy of the rules.
    """
    for movies in batched(_without_keys(Movie, TitleKey).only("listed_title", "year"), BATCH):
        is_film = current_site().about_films
        for movie in movies:
            movie.set_title(movie.listed_title, is_film=is_film)
        rows = map(attrgetter("pk", *Movie.READ_FROM_A_TITLE), movies)
        update_rows(Movie, Movie.READ_FROM_A_TITLE, list(rows))


def _store_title_keys(movies: QuerySet[Movie]) -> None:
    titles = movies.values_list("pk", "search_text", "year", _tier(F("num_apps")))
    rows = [(pk, key, tier) for pk, text, year, tier in titles for key in title_keys(text, year)]
    insert_many(TitleKey._meta.db_table, _COLUMNS, rows)


def _store_tag_keys(tags: QuerySet[Tag]) -> None:
    names = tags.values_list("pk", "key", _tier(_members()))
    rows = [(pk, key, tier) for pk, name, tier in names for key in tag_keys(name)]
    insert_many(TagKey._meta.db_table, _COLUMNS, rows)


def _add_missing(
    model: type[Movie | Tag], index: type[TitleKey | TagKey], store: Callable[[QuerySet[Any]], None]
) -> None:
    unindexed = list(_without_keys(model, index).order_by("pk").values_list("pk", flat=True))
    for ids in batched(unindexed, BATCH):
        with storing():  # which locks the site, so that no name changes while it is indexed
            store(model.objects.filter(pk__in=ids))
    if connection.vendor == "postgresql" and len(unindexed) > BATCH:
        execute(f"ANALYZE {index._meta.db_table}")


def _move_tiers(keys: QuerySet[Any], uses: F | Coalesce) -> None:
    moved = defaultdict(list)
    stale = keys.annotate(due=_tier(uses)).exclude(tier=F("due"))
    for owner, tier in stale.values_list("owner", "due").distinct():
        moved[tier].append(owner)
    for tier, owners in moved.items():
        for ids in batched(owners, BATCH):
            with storing():
                keys.model.objects.filter(owner__in=ids).update(tier=tier)


def _without_keys(model: type[Movie | Tag], index: type[TitleKey | TagKey]) -> QuerySet[Any]:
    return model.objects.exclude(Exists(index.objects.filter(owner=OuterRef("pk"))))


def _members(path: str = "") -> Coalesce:
    """How many members use a tag. For a merged tag, count the tag that it became."""
    return Coalesce(f"{path}merged_into__num_users", f"{path}num_users")


def _tier(uses: F | Coalesce) -> Case:
    return Case(*(When(GreaterThanOrEqual(uses, least), then=tier) for tier, least in enumerate(TIERS)))
