"""Features that span the site, which are too costly to move with each event."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import Count, Max, Sum

from tagging.models import Application, JobRun, MovieTag, Tag, Thumb
from tagging.selectors.records import read_community
from tagging.selectors.site import current_site
from tagging.services.jobs import run_job
from tagging.services.site import update_site

JOB = "refresh"
BATCH = 2_000


def refresh_if_stale() -> None:
    if current_site().refreshed_for != _state_of_events():
        run = run_job(JOB, lambda run: refresh_features())
        # It runs every few minutes; only its latest success is worth a row.
        JobRun.objects.filter(job=JOB, state=JobRun.State.DONE, pk__lt=run.pk).delete()


def mark_features_stale() -> None:
    """For changes that add or remove no event, such as a merge."""
    update_site(refreshed_for="")


def refresh_features() -> None:
    state = _state_of_events()
    fresh = read_community().site_wide()
    tags = Tag.objects.values_list("pk", "key", "avg_fraction", "reputation").iterator(20_000)
    _store(Tag, ("avg_fraction", "reputation"), ((pk, old, fresh.tags.get(key)) for pk, key, *old in tags))
    pairs = MovieTag.objects.values_list("pk", "movie", "tag__key", "coherence", "echo").iterator(20_000)
    _store(
        MovieTag,
        ("coherence", "echo"),
        ((pk, old, fresh.pairs.get((movie, key))) for pk, movie, key, *old in pairs),
    )
    update_site(refreshed_for=state)


def _store(
    model: type[Tag] | type[MovieTag],
    columns: Sequence[str],
    rows: Iterable[tuple[int, Sequence[float | None], Sequence[float] | None]],
) -> None:
    changed: list[Any] = []
    for pk, old, fresh in rows:
        new = [None if math.isnan(value) else float(value) for value in fresh or [math.nan] * len(columns)]
        if new != old:
            changed.append((*new, pk))
    # bulk_update builds a CASE expression per row, which takes minutes on a large site.
    assignments = ", ".join(f"{column} = %s" for column in columns)
    for start in range(0, len(changed), BATCH):
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(
                f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s",
                changed[start : start + BATCH],
            )


def _state_of_events() -> str:
    applications = Application.objects.aggregate(Count("pk"), Max("pk"))
    thumbs = Thumb.objects.aggregate(Count("pk"), Max("pk"), Max("set_at"), Sum("value"))
    return " ".join(map(str, [*applications.values(), *thumbs.values()]))
