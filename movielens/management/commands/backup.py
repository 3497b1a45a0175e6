from typing import Any

from django.core.management.base import CommandParser

from movielens.ops.backup.services import back_up
from tagging.management.base import TableCommand


class Command(TableCommand):
    help = "Save the whole site to one file. The site can keep running."
    needs_site = False

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", metavar="FILE", help="a new file, or an earlier backup to replace")

    def run(self, **options: Any) -> Any:
        return back_up(path=options["file"])

    def show(self, result: Any) -> None:
        self.table(["Table", "Rows"], [(name, f"{rows:,}") for name, rows in result["rows"].items() if rows])
        self.stdout.write("Saved. The file holds password hashes, tokens and addresses: keep it private.")
