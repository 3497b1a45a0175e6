import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from tagging.errors import RefusedError
from tagging.management.base import TableCommand
from tagging.suggest import SuggestionError
from tagging.suggest.language.texts import read_text
from tagging.suggestions.selectors import OFFERED, suggest_for_text

MOST_TAGS = 50


class Command(TableCommand):
    help = "Suggest the site's tags for any English text."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("text", nargs="?", help="the text, in quotes")
        source.add_argument("--file", help="a text file, or - for standard input")
        parser.add_argument("--title", default="", help="the movie's title, which is never suggested")
        parser.add_argument(
            "--limit",
            type=int,
            choices=range(1, MOST_TAGS + 1),
            default=OFFERED,
            metavar="N",
            help=f"default: {OFFERED}",
        )

    def run(self, **options: Any) -> list[dict[str, Any]]:
        text = options["text"] if options["file"] is None else _read(options["file"])
        found = suggest_for_text(text, title=options["title"], limit=options["limit"])
        return [{"tag": tag.name, "score": score} for tag, score in found]

    def show(self, result: list[dict[str, Any]]) -> None:
        if result:
            self.table(["Tag", "Score"], [(row["tag"], f"{row['score']:.2f}") for row in result])
        else:
            self.stdout.write("None of the site's tags fits this text well enough.")


def _read(name: str) -> str:
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            return read_text(file)
    except OSError as error:
        raise RefusedError(f"Can't read {name}: {error.strerror}.") from error
    except SuggestionError as error:
        raise RefusedError(f"{name}: {error}") from error
