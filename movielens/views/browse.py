"""The pages that show movies and their tags."""

from typing import Any

from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from experiments.models import Exposure
from experiments.services.serving import show_tags
from movielens.forms import SearchForm
from tagging.models import Genre, Movie, Tag
from tagging.selectors.movies import find_genre, search_movies
from tagging.selectors.tags import find_tag, popular_tags, visible_tags
from tagging.services.members import viewer_of
from tagging.services.searches import record_search

PAGE_SIZE = 20
TAGS_ON_HOME = 14


@require_safe
@never_cache
def home(request: HttpRequest) -> HttpResponse:
    return _results(request, "movielens/home.html", popular_tags=popular_tags(TAGS_ON_HOME))


@require_safe
@never_cache
def search(request: HttpRequest) -> HttpResponse:
    return _results(request, "movielens/search.html")


@require_safe
@never_cache
def tag_page(request: HttpRequest, tag_id: int) -> HttpResponse:
    tag = get_object_or_404(Tag, pk=tag_id)
    if tag.merged_into_id:
        return redirect("tag", tag.merged_into_id, permanent=True)
    return _results(request, "movielens/tag.html", page_tag=get_object_or_404(Tag, pk=tag_id, hidden=False))


@require_safe
@never_cache
def movie_page(request: HttpRequest, movie_id: int) -> HttpResponse:
    return render_movie(request, get_object_or_404(Movie.objects.select_related("synopsis"), pk=movie_id))


def render_movie(request: HttpRequest, movie: Movie, typed: str = "", error: str = "") -> HttpResponse:
    (shown,) = show_tags(movies=[movie], viewer=viewer_of(request.user), page=Exposure.Page.MOVIE)
    context = {
        "movie": movie,
        "shown": shown,
        "typed": typed,
        "error": error,
        "here": movie.get_absolute_url(),
    }
    return render(request, "movielens/movie.html", context, status=400 if error else 200)


def _results(request: HttpRequest, template: str, page_tag: Tag | None = None, **extra: Any) -> HttpResponse:
    form = SearchForm(request.GET)
    context = {"form": form, "genres": Genre.objects.all(), "tag": page_tag, **extra}
    if not form.is_valid():
        return render(request, template, context, status=400)
    asked, viewer = form.cleaned_data, viewer_of(request.user)
    tag = page_tag or (find_tag(asked["tag"]) if asked["tag"] else None)
    genre = find_genre(asked["genre"]) if asked["genre"] else None
    # Paging, and coming back from a thumb or from signing in, all name a page.
    if tag and not asked["page"] and request.method == "GET":
        record_search(member=viewer, tag=tag)

    page = asked["page"] or 1
    matches = search_movies(title=asked["q"], tag=tag, genre=genre)
    if (asked["tag"] and not tag) or (asked["genre"] and not genre):
        matches = matches.none()
    # One row more tells whether a next page exists. A total would hint at how often a tag was applied.
    found = list(matches[(page - 1) * PAGE_SIZE : page * PAGE_SIZE + 1])
    movies = found[:PAGE_SIZE]
    prefetch_related_objects(movies, "genres")
    context |= {
        "asked": asked,
        "genre": genre,
        "lists": show_tags(
            movies=movies, viewer=viewer, page=Exposure.Page.TAG if page_tag else Exposure.Page.SEARCH
        ),
        "page": page,
        "here": _page_url(request, page),
        "previous_url": _page_url(request, page - 1) if page > 1 else None,
        "next_url": _page_url(request, page + 1) if len(found) > PAGE_SIZE else None,
        **(_other_meanings(asked["q"]) if asked["q"] and page == 1 and not tag else {}),
    }
    return render(request, template, context)


def _other_meanings(query: str) -> dict[str, Any]:
    tag = find_tag(query)
    is_visible = tag and visible_tags().filter(pk=tag.pk).exists()
    return {"meant_tag": tag if is_visible else None, "meant_genre": find_genre(query)}


def _page_url(request: HttpRequest, page: int) -> str:
    query = request.GET.copy()
    query["page"] = str(page)
    return f"{request.path}?{query.urlencode()}"
