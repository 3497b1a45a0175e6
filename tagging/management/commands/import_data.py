import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser
from django.db import connection

from tagging.datasets.download import EDITIONS
from tagging.management.base import TableCommand, require_migrated
from tagging.models import Movie
from tagging.site.selectors import worded
from tagging.site.services import edit_site
from tagging.text.nouns import checked_noun
from tagging.transfer.importing import Stored, import_data
from tagging.transfer.importing.files import GENOME_SOURCE
from tagging.transfer.importing.storing import DEFAULT_SOURCE

MAX_LINES_LISTED = 200


class Command(TableCommand):
    help = "Import movies or other items, with links, synopses, images, tags, thumbs, ratings and searches."
    needs_site = False

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "paths",
            nargs="+",
            metavar="PATH",
            help=f"a file, folder or zip, or an edition to download: {', '.join(EDITIONS)}",
        )
        parser.add_argument(
            "--source",
            metavar="NAME",
            help="the group of people that the files' user ids belong to "
            f"(default: {DEFAULT_SOURCE}, and {GENOME_SOURCE} for the Tag Genome's survey)",
        )
        parser.add_argument(
            "--call-them",
            nargs=2,
            metavar=("SINGULAR", "PLURAL"),
            help="what the site calls its items, such as: book books",
        )
        parser.add_argument("--until", metavar="DATE", help="keep events before this instant (UTC)")
        parser.add_argument("--encoding", metavar="E", help="for files not in UTF-8, UTF-16 or Windows-1252")
        parser.add_argument("--dry-run", action="store_true", help="report what would be stored")

    def run(self, **options: Any) -> Any:
        # Set up a new home automatically, but leave the upgrade of an existing site to its owner.
        if Movie._meta.db_table not in connection.introspection.table_names():
            call_command("migrate", verbosity=0)
        require_migrated()
        asked = {name: options[name] for name in ("paths", "source", "until", "encoding", "dry_run")}
        nouns = [checked_noun(noun) for noun in options["call_them"] or ()]
        report = import_data(**asked, show_progress=options["verbosity"] > 0)
        if nouns and not report.dry_run:
            edit_site(values={"item_singular": nouns[0], "item_plural": nouns[1]}, actor=None)
        for note in report.notes:
            self.note(note)
        return report.to_json()

    def show(self, result: Any) -> None:
        if refused := result["rejected_rows"]:
            self.table(["Refused in", "Rows", "Reason, for the first", "Lines"], _by_reason(refused))
        self.table(
            ["Rows", "Would be new" if result["dry_run"] else "New"],
            [
                (worded(name), f"{result[name]:,}")
                for name in [*(kind.name for kind in fields(Stored)), "images", "rejected"]
            ],
        )
        if result["dry_run"]:
            self.stdout.write("This was a dry run: nothing was stored.")


def _by_reason(refused: list[dict[str, Any]]) -> Iterator[tuple[str, str, str, str]]:
    """Group the refused rows by file and reason, ignoring the cell or number that a reason quotes."""
    groups = defaultdict(list)
    for row in refused:
        groups[row["file"], re.sub(r"“.*”|\d[\d,]*", "", row["reason"])].append(row)
    for (file, _), rows in groups.items():
        lines = ", ".join(str(row["line"]) for row in rows[:MAX_LINES_LISTED])
        more = " … (--json lists them all)" if len(rows) > MAX_LINES_LISTED else ""
        yield file, f"{len(rows):,}", rows[0]["reason"], lines + more
