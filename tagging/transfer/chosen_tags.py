"""Writes every item's chosen tags to a file, for a site that shows them itself."""

from collections.abc import Iterator
from pathlib import Path

from tagging.catalogue.selectors import id_column
from tagging.common.batching import batched
from tagging.datasets.files import ENCODING
from tagging.datasets.spreadsheet import write_csv
from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.serving.tag_lists import rank_tags

_MOVIES_AT_ONCE = 500


def write_chosen_tags(*, path: Path, ranker: str, limit: int) -> int:
    """Write the tags that a visitor would see, and return how many there are."""
    rows = list(_rows(ranker, limit))  # so that a ranker that fails leaves an earlier file whole
    try:
        with path.open("w", encoding=ENCODING, newline="") as file:
            return write_csv(file, (id_column(), "title", "rank", "tag", "spoiler"), rows)
    except OSError as error:
        raise RefusedError(f"Can't write to {path}: {error.strerror}.") from error


def _rows(ranker: str, limit: int) -> Iterator[tuple[object, ...]]:
    tagged = Movie.objects.filter(num_apps__gt=0).only("item_id", "listed_title", "num_apps")
    for movies in batched(tagged.order_by("-num_apps", "pk"), _MOVIES_AT_ONCE):
        rankers = {movie.pk: ranker for movie in movies}
        for shown in rank_tags(movies=movies, viewer=None, limit=limit, rankers=rankers):
            if shown.ranker != ranker:
                raise RefusedError(f"The ranker {ranker} is missing or has failed. Nothing was written.")
            for rank, tag in enumerate(shown.tags, 1):
                yield shown.movie.public_id, shown.movie.listed_title, rank, tag.name, int(tag.spoiler)
