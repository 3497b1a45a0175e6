"""Storing each pair's fit, so that an index gives a tag's best movies and a movie's best tags."""

from functools import cache

from django.db import connection
from django.db.models import F, Q, QuerySet

from tagging.common.batching import batched
from tagging.common.db import execute, one_of
from tagging.common.jobs import storing
from tagging.common.locks import lock_rows
from tagging.models import MovieTag
from tagging.tags.fit import fit_of, own_fit

BATCH = 2_000
# One application shifts the fit of all its movie's tags by a hair, which is not worth a write.
SLIGHT = 0.01


def store_fit(movie_id: int, tag_id: int) -> None:
    """After a pair's counters have moved, under its tag's lock."""
    execute(f"{_update()} WHERE movie_id = %s AND tag_id = %s", movie_id, tag_id)


def refresh_fits(pairs: QuerySet[MovieTag]) -> None:
    moved = Q(fresh__gt=F("fit") * (1 + SLIGHT)) | Q(fresh__lt=F("fit") * (1 - SLIGHT))
    ids = sorted(
        pairs.alias(fresh=fit_of("", F("movie__num_apps"))).filter(moved).values_list("pk", flat=True)
    )
    for batch in batched(ids, BATCH):
        with storing():
            locked = lock_rows(MovieTag.objects.filter(pk__in=batch))
            execute(f"{_update()} WHERE id {one_of(locked)}")


@cache
def _update() -> str:
    """Built once, since the ORM takes longer over the formula than the database over a whole thumb."""
    query = MovieTag.objects.all().query
    fit = own_fit().resolve_expression(query)
    sql, numbers = query.get_compiler(connection=connection).compile(fit)
    return f"UPDATE tagging_movietag SET fit = {sql % tuple(numbers)}"
