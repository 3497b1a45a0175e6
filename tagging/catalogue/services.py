"""Movies that staff add here, rather than import."""

from secrets import choice

from tagging.common.site import lock_site
from tagging.models import Movie

# Far above MovieLens's ids, yet within 32 bits and the 11 digits that Excel shows unrounded.
OWN_IDS = range(1_000_000_000, 2_000_000_000)


def claim_movie_id() -> int:
    """An id for a new movie, which must be saved in the same transaction.

    Drawn, not counted: a count would repeat a deleted movie's id, and those in another site's export.
    """
    lock_site()
    while True:
        if not Movie.objects.filter(pk=(movie_id := choice(OWN_IDS))).exists():
            return movie_id
