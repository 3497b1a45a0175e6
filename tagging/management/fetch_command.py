from typing import Any

from django.core.management.base import CommandParser

from tagging.catalogue.fetching import fetch_now
from tagging.errors import RefusedError
from tagging.management.base import TableCommand


class FetchCommand(TableCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--limit", type=int, metavar="N", help="look up at most this many movies")

    def fetch(self, *, limit: int | None, **options: Any) -> Any:
        if limit is not None and limit < 1:
            raise RefusedError("--limit must be 1 or more.")
        return fetch_now(limit=limit, log=self.note, **options).result

    def show_counts(self, rows: dict[str, int]) -> None:
        self.table(["", "Movies"], [(what, f"{count:,}") for what, count in rows.items()])
