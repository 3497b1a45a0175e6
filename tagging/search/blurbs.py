"""A line of each movie's synopsis, for lists. It is from the first paragraph, the least likely to spoil."""

import re
from collections.abc import Sequence

from django.utils.text import capfirst

from tagging.common.db import fetch, one_of
from tagging.models import Movie

LENGTH = 150
CHARACTERS_READ = 800
# An encyclopedia opens with the title and year, which the list shows already: "Alien is a 1979 …".
_OPENING = re.compile(r".{1,120}? is an? \d{4} (?=\w)")
# The credits come next. This matches up to where the premise starts: "… It follows the crew of a ship".
_PREMISE = re.compile(
    r"""[.,]\ (?:
        In\ the\ film,\ (?=\w)
        | (?=Set\ in\ )
        | (?:[Ii]t|(?:[Tt]he|Its)\ (?:film|plot|story))\ (?:
            is\ (?=about\ |set\ in\ )
            | (?=(?:follows|tells|cent(?:er|re)s|revolves|focuses|concerns|depicts|chronicles|recounts)\ )
            | (?=stars\ [^,.]+\ as\ (?:[^,.]+,\ )?an?\ )))""",
    re.VERBOSE,
)


def blurb(text: str) -> str:
    line = text[:CHARACTERS_READ].strip().partition("\n\n")[0]
    if opening := _OPENING.match(line):
        line = capfirst(
            line[(_PREMISE.search(line, opening.end(), CHARACTERS_READ - LENGTH) or opening).end() :]
        )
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
