from typing import Any

from django.core.management.base import CommandParser

from movielens.ops.backup.services import restore
from tagging.management.base import TableCommand


class Command(TableCommand):
    help = "Restore a site from a backup, into a new home or an empty database."
    needs_site = False

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", metavar="FILE", help="what `backup` wrote")
        parser.add_argument("--overwrite", action="store_true", help="replace the site that is there")

    def run(self, **options: Any) -> Any:
        return restore(path=options["file"], overwrite=options["overwrite"])

    def show(self, result: Any) -> None:
        self.table(["Table", "Rows"], [(name, f"{rows:,}") for name, rows in result["rows"].items() if rows])
        self.stdout.write(f"Restored the site as it was at {result['created_at']}.")
