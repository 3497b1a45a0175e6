from typing import Any

from tagging.management.fetch_command import FetchCommand


class Command(FetchCommand):
    help = "Fill in missing posters from TMDB, the most tagged movies first. It needs TAGLENS_TMDB_TOKEN."

    def run(self, **options: Any) -> Any:
        return self.fetch(what="posters", limit=options["limit"])

    def show(self, result: Any) -> None:
        rows = {
            "Posters fetched": result["fetched"],
            "Found to have none": result["no_poster"],
            "Sent something that is not an image": result["unusable"],
            "Still to look up": result["missing"]["waiting"],
            "Can't be looked up, having no id from links.csv": result["missing"]["without_id"],
        }
        self.show_counts(rows)
