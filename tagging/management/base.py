import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from rich import box
from rich.console import Console
from rich.table import Table

from tagging.errors import RefusedError


class TableCommand(BaseCommand):
    """A command that prints a table or, with --json, one JSON value. Notes go to standard error."""

    needs_site = True
    requires_system_checks = ["versions"]

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON value instead of a table")

    def run(self, **options: Any) -> Any:
        """Do the work and return the JSON value. A RefusedError is printed as a plain message."""
        raise NotImplementedError

    def show(self, result: Any) -> None:
        """Print the result in readable form."""
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if self.needs_site:
                require_migrated()
            result = self.run(**options)
        except RefusedError as error:
            raise CommandError(str(error)) from error
        if options["json"]:
            self.stdout.write(json.dumps(result, cls=DjangoJSONEncoder, indent=2, allow_nan=False))
        else:
            self.show(result)

    def table(
        self, columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
    ) -> None:
        table = Table(box=box.SIMPLE_HEAD, title=title, title_justify="left")
        for column in columns:
            table.add_column(column, overflow="fold")
        for row in rows:
            table.add_row(*map(str, row))
        # Without markup, a tag such as [red] or :smile: stays text.
        console = Console(
            markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
        )
        with console.capture() as printed:
            console.print(table)
        self.stdout.write("\n".join(line.rstrip() for line in printed.get().splitlines()))

    def note(self, message: str) -> None:
        self.stderr.write(message, style_func=str)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RefusedError(f"Could not write to {folder}: {error.strerror}.") from error


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def require_migrated() -> None:
    if not is_migrated():
        raise CommandError(
            f"The site in {settings.TAGLENS_HOME} is new or out of date: run `taglens migrate`. "
            "To work on another site, such as the demo in .taglens/demo, set TAGLENS_HOME."
        )
