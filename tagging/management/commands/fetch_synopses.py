from typing import Any

from django.core.management.base import CommandParser

from tagging.catalogue.fetching import fetch_now, usual_contact
from tagging.errors import RefusedError
from tagging.management.base import TableCommand


class Command(TableCommand):
    help = "Fill in missing synopses from English Wikipedia, the most tagged movies first."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--limit", type=int, metavar="N", help="look up at most this many movies")
        parser.add_argument(
            "--contact",
            help="your email address or web page, for Wikimedia (default: TAGLENS_CONTACT, or the site's)",
        )

    def run(self, **options: Any) -> Any:
        limit, contact = options["limit"], options["contact"] or usual_contact()
        if limit is not None and limit < 1:
            raise RefusedError("--limit must be 1 or more.")
        return fetch_now(contact=contact, limit=limit, log=self.note).result

    def show(self, result: Any) -> None:
        missing = result["missing"]
        rows = {
            "Synopses fetched": result["fetched"],
            "Found to have no English article": result["no_article"],
            "Still to look up": missing["waiting"],
            "Can't be looked up, having no IMDb id": missing["without_imdb_id"],
        }
        self.table(["", "Movies"], [(what, f"{count:,}") for what, count in rows.items()])
        if result["fetched"]:
            self.stdout.write("The suggester learns from them tonight, or now with `taglens train`.")
        elif missing["without_imdb_id"]:
            self.stdout.write("IMDb ids come from links.csv, which `taglens import_data` reads.")
