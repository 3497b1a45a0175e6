from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from tagging.catalogue.selectors import public_ids
from tagging.datasets.scores import INFINITE
from tagging.errors import RefusedError
from tagging.management.base import TableCommand
from tagging.models import Movie
from tagging.serving.explanations import scored_tags
from tagging.serving.rankers import check_ranker, default_ranker
from tagging.serving.tag_lists import TAGS_IN_A_RESULT
from tagging.site.selectors import current_site, worded
from tagging.text.ids import checked_id, movie_id_of
from tagging.transfer.chosen_tags import write_chosen_tags

TOP_TAGS = 20


class Command(TableCommand):
    help = "A movie's tags in order or, without --movie, the site's top tags."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--ranker", help="by default, the site's")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--movie", "--item", metavar="ID", help="its movieId or itemId")
        which.add_argument("--all", action="store_true", help="write every movie's chosen tags to --out")
        parser.add_argument("--out", type=Path, metavar="FILE", help="the CSV file for --all")
        parser.add_argument(
            "--limit",
            type=int,
            help=f"by default all of a movie's tags, {TOP_TAGS} of the site's, or "
            f"{TAGS_IN_A_RESULT} of each with --all",
        )
        parser.add_argument(
            "--shared", action="store_true", help="count only the first application of a tag to a movie"
        )

    def run(self, **options: Any) -> Any:
        ranker, limit, movie = options["ranker"] or default_ranker().name, options["limit"], None
        check_ranker(ranker)
        if limit is not None and limit < 1:
            raise RefusedError("--limit is 1 or more.")
        if options["all"] != bool(options["out"]) or (options["all"] and options["shared"]):
            raise RefusedError("Give --all and --out FILE together, and without --shared.")
        if options["all"]:
            path = options["out"].expanduser()
            rows = write_chosen_tags(path=path, ranker=ranker, limit=limit or TAGS_IN_A_RESULT)
            return {"file": str(path), "ranker": ranker, "rows": rows}
        if options["movie"] is None:
            limit = limit or TOP_TAGS
        elif not (movie := Movie.objects.filter(pk=movie_id_of(checked_id(options["movie"]))).first()):
            raise RefusedError(f"There is no {current_site().item} with the id {options['movie']}.")
        scored = scored_tags(ranker=ranker, movie=movie, limit=limit, shared=options["shared"])
        ids = public_ids()
        return [asdict(row) | {"movie": ids[row.movie]} for row in scored]

    def show(self, result: Any) -> None:
        if isinstance(result, dict):
            self.stdout.write(
                f"Wrote {result['rows']:,} tags chosen by {result['ranker']} to {result['file']}."
            )
        elif result:
            rows = [(row["tag"], _printed(row["score"]), row["movie"]) for row in result]
            self.table(["Tag", "Score", worded("Movie")], rows)
        else:
            self.stdout.write("There are no tags to rank.")


def _printed(score: float | None) -> str:
    if score is None:
        return "none"
    return {INFINITE: "Inf", -INFINITE: "-Inf"}.get(score, f"{score:.6g}")
