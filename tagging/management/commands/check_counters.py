from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError, CommandParser

from tagging.management.base import TableCommand
from tagging.moderation.merging import repair_counters
from tagging.tags.counters import find_differences

SHOWN = 50


class Command(TableCommand):
    help = "Compare the counters with the events. Exits with 1 on a difference."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--repair", action="store_true", help="move events off merged tags, and recount")

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        if self.left_wrong:
            raise CommandError("Counters differ from the events. Run again with --repair.")

    def run(self, **options: Any) -> Any:
        differences = [asdict(difference) for difference in find_differences()]
        repaired = bool(differences and options["repair"])
        if repaired:
            repair_counters()
        self.left_wrong = any(find_differences()) if repaired else bool(differences)
        return {"differences": differences, "repaired": repaired}

    def show(self, result: Any) -> None:
        if not (differences := result["differences"]):
            self.stdout.write("Every counter equals its events.")
            return
        self.table(list(differences[0]), [list(row.values()) for row in differences[:SHOWN]])
        self.stdout.write(f"{len(differences):,} {'repaired' if result['repaired'] else 'in all'}.")
