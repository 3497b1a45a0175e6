from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from tagging.catalogue.selectors import public_ids
from tagging.datasets.scores import INFINITE
from tagging.errors import RefusedError
from tagging.management.base import TableCommand
from tagging.models import Movie
from tagging.serving.explanations import scored_tags
from tagging.serving.rankers import check_ranker, default_ranker
from tagging.site.selectors import current_site
from tagging.text.ids import checked_id, movie_id_of

TOP_TAGS = 20


class Command(TableCommand):
    help = "A movie's tags in order or, without --movie, the site's top tags."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--ranker", help="by default, the site's")
        parser.add_argument("--movie", "--item", metavar="ID", help="its movieId or itemId")
        parser.add_argument(
            "--limit", type=int, help=f"by default all of a movie's tags, or {TOP_TAGS} of the site's"
        )
        parser.add_argument(
            "--shared", action="store_true", help="count only the first application of a tag to a movie"
        )

    def run(self, **options: Any) -> Any:
        ranker, limit, movie = options["ranker"] or default_ranker().name, options["limit"], None
        check_ranker(ranker)
        if limit is not None and limit < 1:
            raise RefusedError("--limit is 1 or more.")
        if options["movie"] is None:
            limit = limit or TOP_TAGS
        elif not (movie := Movie.objects.filter(pk=movie_id_of(checked_id(options["movie"]))).first()):
            raise RefusedError(f"There is no {current_site().item} with the id {options['movie']}.")
        scored = scored_tags(ranker=ranker, movie=movie, limit=limit, shared=options["shared"])
        ids = public_ids()
        return [asdict(row) | {"movie": ids[row.movie]} for row in scored]

    def show(self, result: Any) -> None:
        if not result:
            self.stdout.write("There are no tags to rank.")
            return
        self.table(
            ["Tag", "Score", "Movie"], [(row["tag"], _printed(row["score"]), row["movie"]) for row in result]
        )


def _printed(score: float | None) -> str:
    if score is None:
        return "none"
    return {INFINITE: "Inf", -INFINITE: "-Inf"}.get(score, f"{score:.6g}")
