"""Writes many rows in short transactions, so that a live site's own writes are not blocked for long."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from django.db import connection, models, transaction
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from tagging.common.batching import batched
from tagging.common.db import execute, insert_many, update_rows
from tagging.common.locks import lock_rows
from tagging.common.site import lock_site
from tagging.moderation.merging import follow_merges
from tagging.moderation.selectors import suspensions_in_force
from tagging.site.selectors import worded

T = TypeVar("T")
BATCH = 5_000
Row = Sequence[Any]


class Bars(Progress):
    """Progress bars on standard error, one for each step."""

    def __init__(self, shown: bool) -> None:
        label = TextColumn("{task.description}", markup=False)
        super().__init__(
            *(label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()),
            console=Console(stderr=True, quiet=not shown),
            disable=not shown,
            redirect_stdout=False,
            refresh_per_second=4,
        )

    def over(self, items: Iterable[T], label: str, total: int) -> Iterator[T]:
        with self.step(label) as report:
            for done, item in enumerate(items):
                if not done % 2_000:
                    report(done, total)
                yield item

    @contextmanager
    def step(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """Show a bar, and yield a function to call with the amount done and the total."""
        task = self.add_task(label, total=None)
        yield lambda done, total: self.update(task, completed=done, total=total or None)
        self.update(task, completed=1, total=1)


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
        label = worded(f"Storing {model._meta.verbose_name_plural}")
        for batch in batched(self.bars.over(rows, label, total) if total > BATCH else rows, BATCH):
            with transaction.atomic():
                lock_site()
                kept = _not_suspended(batch, columns.index("member_id")) if "member_id" in columns else batch
                insert_many(table, columns, kept, on_conflict)
                if "tag_id" in columns:
                    place = columns.index("tag_id")
                    follow_merges({row[place] for row in batch})
        if connection.vendor == "postgresql" and total > BATCH:
            # Without fresh statistics, the planner would recount the new rows with slow nested loops.
            execute(f"ANALYZE {table}")

    def update(
        self,
        model: type[models.Model],
        columns: Sequence[str],
        rows: Iterable[Row],
        unless: models.Q | None = None,
    ) -> None:
        """Each row is an id followed by its new values. Rows that match `unless` are left alone."""
        for batch in () if self.dry_run else batched(rows, BATCH):
            by_id = {row[0]: row for row in batch}
            with transaction.atomic():
                ids = lock_rows(model._default_manager.filter(pk__in=by_id).exclude(unless or models.Q()))
                if ids:
                    update_rows(model, columns, [by_id[pk] for pk in ids])


def db_time(time: datetime | None) -> Any:
    return connection.ops.adapt_datetimefield_value(time)


def _not_suspended(rows: list[Row], place: int) -> list[Row]:
    """Drop the rows of members who were suspended while the import was running."""
    suspended = set(suspensions_in_force().values_list("member", flat=True))
    return [row for row in rows if row[place] not in suspended]
