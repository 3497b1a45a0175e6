"""How the refresh writes: a batch at a time, so that members' writes get in between."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tagging.common.batching import batched
from tagging.common.db import update_rows
from tagging.common.jobs import storing
from tagging.common.locks import lock_rows
from tagging.models import MovieTag, Tag

BATCH = 2_000


def store_batches(
    write: Callable[[list[Any]], object], rows: Iterable[Any], is_current: Callable[[], bool] = lambda: True
) -> bool:
    """It stops, and gives False, when `is_current` says that what the rows were made from is outdated."""
    for batch in batched(rows, BATCH):
        with storing():
            if not is_current():
                return False
            write(batch)
    return True


def store_columns(
    model: type[Tag | MovieTag],
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    is_current: Callable[[], bool] = lambda: True,
) -> bool:
    """A row is an id and then the columns' values."""

    def write(batch: list[Sequence[Any]]) -> None:
        lock_rows(model.objects.filter(pk__in=[row[0] for row in batch]))
        update_rows(model, columns, batch)

    return store_batches(write, rows, is_current)
