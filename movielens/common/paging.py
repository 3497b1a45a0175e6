"""Pagination without a total. Counting is slow, and would reveal how often a tag was applied."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from django.core.exceptions import BadRequest
from django.http import HttpRequest

PAGE_SIZE = 20
MAX_PAGE = 100_000


class Sliceable(Protocol):
    def __getitem__(self, rows: slice, /) -> Iterable[Any]: ...


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    number: int
    here: str
    previous_url: str | None
    next_url: str | None


def page_of(
    request: HttpRequest, rows: Sliceable, size: int = PAGE_SIZE, path: str = "", parameter: str = "page"
) -> Page:
    """The page that the request's `parameter` names. Its links use `path`, if one is given."""
    typed = request.GET.get(parameter) or "1"
    if not (typed.isdecimal() and len(typed) < 10 and 1 <= (number := int(typed)) <= MAX_PAGE):
        raise BadRequest(f"A page is a whole number from 1 to {MAX_PAGE:,}.")
    found = list(rows[(number - 1) * size : number * size + 1])

    def url(number: int) -> str:
        query = request.GET.copy()
        query[parameter] = str(number)
        return f"{path or request.path}?{query.urlencode()}"

    return Page(
        rows=found[:size],
        number=number,
        here=url(number),
        previous_url=url(number - 1) if number > 1 else None,
        next_url=url(number + 1) if len(found) > size else None,
    )
