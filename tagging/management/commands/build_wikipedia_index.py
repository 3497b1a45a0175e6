from itertools import count
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from tagging.management.base import TableCommand
from tagging.suggest.wikipedia.build import build_index

PAGES_BETWEEN_NOTES = 10_000


class Command(TableCommand):
    help = "Build the index behind Maui's four Wikipedia features from a MediaWiki XML dump."
    needs_site = False

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("dump", type=Path, help="a pages-articles dump: .xml, .xml.bz2 or .xml.gz")
        parser.add_argument(
            "index", type=Path, help="the file to write, for evaluate_suggestions --wikipedia"
        )

    def run(self, **options: Any) -> dict[str, int]:
        pages = count(1)

        def after_page() -> None:
            if (read := next(pages)) % PAGES_BETWEEN_NOTES == 0:
                self.note(f"{read:,} pages read")

        return build_index(options["dump"], options["index"], after_page=after_page)._asdict()

    def show(self, result: dict[str, int]) -> None:
        self.table([name.capitalize() for name in result], [[f"{size:,}" for size in result.values()]])
