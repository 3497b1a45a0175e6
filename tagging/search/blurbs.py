"""A line of each movie's synopsis, for lists. It is the opening, which is the least likely part to spoil."""

import re
from collections.abc import Sequence

from tagging.common.db import fetch, one_of
from tagging.models import Movie

LENGTH = 150
CHARACTERS_READ = 300
# An encyclopedia opens with the title and year, which the list shows already: "Alien is a 1979 …".
_OPENING = re.compile(r"^.{1,120}? is an? \d{4} (\w)")


def blurb(text: str) -> str:
    line = _OPENING.sub(lambda found: found[1].upper(), text[:CHARACTERS_READ].strip().partition("\n\n")[0])
    return line if len(line) <= LENGTH else line[:LENGTH].rsplit(" ", 1)[0].rstrip(".,;:") + "…"


def load_blurbs(movies: Sequence[Movie]) -> list[str]:
    """Fill each movie's `blurb`, and return the credits that the page owes for them."""
    by_id, credits = {movie.pk: movie for movie in movies}, set()
    # Every search runs this, and the ORM would take longer to build it than the database does to answer.
    for pk, text, source, licence in fetch(
        f"""SELECT movie_id, substr(text, 1, {CHARACTERS_READ}), source, licence
            FROM tagging_synopsis WHERE movie_id {one_of(by_id)}"""
    ):
        by_id[pk].blurb = blurb(text)
        if source or licence:
            credits.add(", ".join(filter(None, [_site_of(source), licence])))
    return sorted(credits)


def _site_of(source: str) -> str:
    """A link's host, or else the credit as it was written."""
    link = re.match(r"https?://([^/]+)", source)
    return link[1] if link else source
