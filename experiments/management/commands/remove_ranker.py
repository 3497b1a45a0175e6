from typing import Any

from django.core.management.base import CommandParser

from experiments.lifecycle.rankers import remove_ranker
from tagging.management.base import TableCommand


class Command(TableCommand):
    help = "Retire a ranker that was made from a file of scores. Finished studies keep their results."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", metavar="NAME")

    def run(self, **options: Any) -> Any:
        remove_ranker(name=options["name"], actor=None)
        return {"ranker": options["name"]}

    def show(self, result: Any) -> None:
        self.stdout.write(f"{result['ranker']} is removed. Adding a file under its name brings it back.")
