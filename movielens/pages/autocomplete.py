"""Autocomplete for the search and tag boxes. It logs neither exposures nor searches."""

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.text import capfirst
from django.views.decorators.http import require_safe

from movielens.common.context import site_of
from movielens.pages.search import SearchForm, means_the_tag
from tagging.common.reading_once import cached_reads
from tagging.models import Movie
from tagging.search.tag_names import complete_tag, completions, unspoiling_tags
from tagging.search.titles import TitleSearch
from tagging.tags.selectors import find_tag
from tagging.text.tags import quote_tag

TITLES, TAGS = 5, 3


@require_safe
def tags(request: HttpRequest, movie_id: int | None = None) -> HttpResponse:
    if movie_id:
        get_object_or_404(Movie.objects.only("pk"), pk=movie_id)
    found = complete_tag(_typed(request), movie_id)
    return JsonResponse({"results": [{"name": tag.name, "typed": quote_tag(tag.name)} for tag in found]})


@require_safe
@cached_reads()
def titles_and_tags(request: HttpRequest) -> HttpResponse:
    typed = _typed(request)
    search = TitleSearch(typed)
    movies, offered = search.completions(TITLES), completions(typed, unspoiling_tags(), TAGS)
    kind = capfirst(site_of(request).item)
    titles = [{"name": str(movie), "kind": kind, "url": movie.get_absolute_url()} for movie in movies]
    names = [{"name": tag.name, "kind": "Tag", "url": reverse("tag", args=[tag.pk])} for tag in offered]
    tags_lead = (
        (exact := find_tag(typed)) and exact in offered and means_the_tag(typed, exact, search, movies)
    )
    return JsonResponse({"results": names + titles if tags_lead else titles + names})


def _typed(request: HttpRequest) -> str:
    if not (form := SearchForm(request.GET)).is_valid():
        raise BadRequest(form.errors.as_text())
    return str(form.cleaned_data["q"])
