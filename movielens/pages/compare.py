from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from experiments.serving.comparison import compare_tags, is_comparison_open
from movielens.common.paging import page_of
from movielens.pages.forms import SearchForm
from tagging.models import Movie
from tagging.search.selectors import load_genres, search_movies
from tagging.search.titles import TitleSearch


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
