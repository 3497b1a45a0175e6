from typing import Any

from django.core.management.base import CommandParser

from tagging.management.base import TableCommand
from tagging.transfer.exporting import export_data


class Command(TableCommand):
    help = "Write the catalogue and members' events as files that import_data reads back."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("folder", metavar="DIR", help="a new or empty folder")

    def run(self, **options: Any) -> Any:
        return export_data(folder=options["folder"])

    def show(self, result: Any) -> None:
        self.table(["File", "Rows"], [(name, f"{rows:,}") for name, rows in sorted(result.items())])
