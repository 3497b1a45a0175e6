"""Gives ids to the movies that staff add in the admin."""

from secrets import choice

from tagging.common.site import lock_site
from tagging.models import Movie

# Far above MovieLens's ids, yet within 32 bits and the 11 digits that Excel shows unrounded.
OWN_IDS = range(1_000_000_000, 2_000_000_000)


def claim_movie_id() -> int:
    """Return an unused id for a new movie, which must be saved in the same transaction.

    The id is random, because a counter would reuse the ids of deleted movies and clash with other sites'
    exports.
    """
    lock_site()
    while True:
        if not Movie.objects.filter(pk=(movie_id := choice(OWN_IDS))).exists():
            return movie_id
