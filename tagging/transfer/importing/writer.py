"""Writing many rows in short transactions, so that a live site's own writes get in between."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import connection, models, transaction

from tagging.common.batching import batched
from tagging.common.db import execute, insert_many, update_rows
from tagging.common.locks import lock_rows
from tagging.common.site import lock_site
from tagging.moderation.merging import follow_merges
from tagging.moderation.selectors import suspensions_in_force
from tagging.transfer.importing.progress import Bars

BATCH = 5_000
Row = Sequence[Any]


@dataclass
class Writer:
    """A dry run takes every step of a real one, with a writer that writes nothing."""

    dry_run: bool
    bars: Bars
    notes: list[str] = field(default_factory=list)

    def insert(
        self,
        model: type[models.Model],
        columns: Sequence[str],
        rows: Iterable[Row],
        total: int,
        on_conflict: str = "DO NOTHING",
    ) -> None:
        if self.dry_run or not total:
            return
        table = model._meta.db_table
        label = "Storing " + str(model._meta.verbose_name_plural)
        for batch in batched(self.bars.over(rows, label, total) if total > BATCH else rows, BATCH):
            with transaction.atomic():
                lock_site()
                kept = _not_suspended(batch, columns.index("member_id")) if "member_id" in columns else batch
                insert_many(table, columns, kept, on_conflict)
                if "tag_id" in columns:
                    place = columns.index("tag_id")
                    follow_merges({row[place] for row in batch})
        if connection.vendor == "postgresql" and total > BATCH:
            # Until it has looked at the new rows, the planner counts them with nested scans.
            execute(f"ANALYZE {table}")

    def update(
        self,
        model: type[models.Model],
        columns: Sequence[str],
        rows: Iterable[Row],
        unless: models.Q | None = None,
    ) -> None:
        """A row is an id and then its new values. One that by then matches `unless` is left alone."""
        for batch in () if self.dry_run else batched(rows, BATCH):
            by_id = {row[0]: row for row in batch}
            with transaction.atomic():
                ids = lock_rows(model._default_manager.filter(pk__in=by_id).exclude(unless or models.Q()))
                if ids:
                    update_rows(model, columns, [by_id[pk] for pk in ids])


def db_time(time: datetime | None) -> Any:
    return connection.ops.adapt_datetimefield_value(time)


def _not_suspended(rows: list[Row], place: int) -> list[Row]:
    """For a member who is suspended while the import runs."""
    suspended = set(suspensions_in_force().values_list("member", flat=True))
    return [row for row in rows if row[place] not in suspended]
