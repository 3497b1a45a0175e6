from typing import Any

from django.core.management.base import CommandParser

from tagging.catalogue.fetching import usual_contact
from tagging.management.fetch_command import FetchCommand


class Command(FetchCommand):
    help = "Fill in missing synopses from English Wikipedia, the most tagged movies first."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--contact",
            help="your email address or web page, for Wikimedia (default: TAGLENS_CONTACT, or the site's)",
        )

    def run(self, **options: Any) -> Any:
        return self.fetch(limit=options["limit"], contact=options["contact"] or usual_contact())

    def show(self, result: Any) -> None:
        missing = result["missing"]
        rows = {
            "Synopses fetched": result["fetched"],
            "Found to have no English article": result["no_article"],
            "Still to look up": missing["waiting"],
            "Can't be looked up, having no IMDb id": missing["without_imdb_id"],
        }
        self.show_counts(rows)
        if result["fetched"]:
            self.stdout.write("The suggester learns from them tonight, or now with `taglens train`.")
        elif missing["without_imdb_id"]:
            self.stdout.write("IMDb ids come from links.csv, which `taglens import_data` reads.")
