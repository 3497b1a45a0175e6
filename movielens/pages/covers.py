"""Draws a cover for a movie that has no poster. Its id picks the drawing, palette and typeface."""

from functools import cache
from html import escape

from django import template
from django.templatetags.static import static
from django.utils.safestring import SafeString, mark_safe

from tagging.models import Movie

register = template.Library()
# As many as covers.svg and covers.css have. With primes, ids that go up in even steps meet them all.
DRAWINGS, PALETTES, TYPEFACES = 29, 19, 5
MAX_TITLE_LENGTH = 52
_static = cache(static)  # a page has dozens of covers


@register.simple_tag
def cover(movie: Movie) -> SafeString:
    title, pk = movie.title, movie.pk
    if len(title) > MAX_TITLE_LENGTH:
        title = f"{title[: MAX_TITLE_LENGTH - 1]}…"
    classes = f"poster cover palette{pk % PALETTES} type{pk % TYPEFACES} {_size(title)}"
    drawing = f"{_static('taglens/covers.svg')}#d{pk % DRAWINGS}"
    return mark_safe(
        f'<div class="{classes}" aria-hidden="true" data-title="{escape(title)}" '
        f'data-year="{movie.year or ""}"><svg viewBox="0 0 200 200"><use href="{drawing}"/></svg></div>'
    )


def _size(title: str) -> str:
    """The largest type in which the longest word fits on a line, and the title under the drawing."""
    longest = max(map(len, title.split()), default=0)
    if longest <= 6 and len(title) <= 11:
        return "large"
    return "medium" if longest <= 10 and len(title) <= 24 else "small"
