"""Pages that explain: why a movie shows its tags, how rankers compare, and the site's privacy text."""

from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from experiments.serving.selectors import compare_tags, is_comparison_open, reasons_for_member
from movielens.common.context import site_of
from movielens.common.paging import page_of
from movielens.pages.search import SearchForm
from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.search.selectors import load_genres, search_movies
from tagging.search.titles import TitleSearch
from tagging.site.members import viewer_of

HEADING = "# "


@require_safe
@never_cache
def why(request: HttpRequest, movie_id: int) -> HttpResponse:
    movie = get_object_or_404(Movie, pk=movie_id)
    context: dict[str, Any] = {"movie": movie}
    try:
        tags = reasons_for_member(movie=movie, viewer=viewer_of(request.user))
        context["tags"] = [tag for tag in tags if not tag.left_out]
        context["left_out"] = [tag for tag in tags if tag.left_out]
    except RefusedError as error:
        context["refusal"] = str(error)
    return render(request, "pages/why.html", context)


@require_safe
@never_cache
def compare(request: HttpRequest, movie_id: int | None = None) -> HttpResponse:
    """The most applied tags beside ours: for one movie, for those that match a title, or for all."""
    movie = None if movie_id is None else get_object_or_404(Movie, pk=movie_id)
    form = SearchForm(request.GET)
    context: dict[str, Any] = {"form": form, "one_movie": movie, "is_open": is_comparison_open()}
    if not form.is_valid():
        return render(request, "pages/compare.html", context, status=400)
    if context["is_open"]:
        matches = Movie.objects.filter(pk=movie.pk) if movie else search_movies()
        title = "" if movie else form.cleaned_data["q"]
        page = page_of(request, TitleSearch(title) if title else matches)
        load_genres(page.rows)
        context |= {"page": page, "comparisons": compare_tags(page.rows)}
    return render(request, "pages/compare.html", context)


def privacy(request: HttpRequest) -> HttpResponse:
    return render(request, "pages/privacy.html", {"parts": _parts(site_of(request).privacy_text)})


def _parts(text: str) -> list[tuple[bool, str]]:
    """The headings and the text between them, each with whether it is a heading."""
    runs = groupby(text.splitlines(), lambda line: line.startswith(HEADING))
    return [
        (is_heading, "\n".join(line.removeprefix(HEADING) for line in lines).strip())
        for is_heading, lines in runs
    ]
