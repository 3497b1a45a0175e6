from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from tagging.datasets.scores import only_file_at
from tagging.management.base import TableCommand
from tagging.training.confirming import MostlyChanceError
from tagging.training.score_files import AddedRanker, add_ranker


class Command(TableCommand):
    help = "Make a ranker, or its next version, from a file of scores. Tags without a score come last."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", metavar="NAME", help="such as my-ranker")
        parser.add_argument(
            "file", metavar="FILE", help="with the columns movieId (or itemId), tag, score; higher is better"
        )
        parser.add_argument("--encoding", help="if it is not UTF-8, UTF-16 or Windows-1252")
        parser.add_argument(
            "--yes",
            action="store_true",
            help="replace the live version even if chance would pick most tags",
        )

    def run(self, **options: Any) -> Any:
        with only_file_at(Path(options["file"]).expanduser()) as file:
            try:
                added = add_ranker(
                    name=options["name"],
                    file=file,
                    actor=None,
                    encoding=options["encoding"],
                    confirmed=options["yes"],
                )
            except MostlyChanceError as error:
                raise CommandError(f"{error} If that is what you want, add --yes.") from error
        return asdict(added)

    def show(self, result: Any) -> None:
        for note in result["notes"]:
            self.note(note)
        self.stdout.write("\n".join(AddedRanker(**result).report()))
