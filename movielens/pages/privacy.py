from itertools import groupby

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from movielens.common.context import site_of

HEADING = "# "


def privacy(request: HttpRequest) -> HttpResponse:
    return render(request, "pages/privacy.html", {"parts": _parts(site_of(request).privacy_text)})


def _parts(text: str) -> list[tuple[bool, str]]:
    """The headings and the text between them, each with whether it is a heading."""
    runs = groupby(text.splitlines(), lambda line: line.startswith(HEADING))
    return [
        (is_heading, "\n".join(line.removeprefix(HEADING) for line in lines).strip())
        for is_heading, lines in runs
    ]
