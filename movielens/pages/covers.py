"""Draws a cover for a movie that has no poster. Its id picks a drawing, a palette and a typeface."""

from functools import lru_cache

from django import template
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from tagging.models import Movie

register = template.Library()
# As many as covers.svg and covers.css have. With primes, ids that go up in even steps meet them all.
DRAWINGS, PALETTES, TYPEFACES = 17, 19, 5
MAX_TITLE_LENGTH = 48


@register.simple_tag
def cover(movie: Movie) -> SafeString:
    return _cover(movie.pk, movie.title, movie.year)


@lru_cache(maxsize=2_000)
def _cover(movie_id: int, title: str, year: int | None) -> SafeString:
    title = Truncator(title).chars(MAX_TITLE_LENGTH)
    return format_html(
        '<div class="poster cover palette{} type{} {}" aria-hidden="true" data-title="{}" data-year="{}">'
        '<svg viewBox="0 0 200 200"><use href="{}#d{}"/></svg></div>',
        movie_id % PALETTES,
        movie_id % TYPEFACES,
        _size(title),
        title,
        year or "",
        static("taglens/covers.svg"),
        movie_id % DRAWINGS,
    )


def _size(title: str) -> str:
    """The largest type in which the longest word fits on a line, and the title under the drawing."""
    longest = max(map(len, title.split()), default=0)
    if longest <= 6 and len(title) <= 11:
        return "large"
    return "medium" if longest <= 10 and len(title) <= 24 else "small"
