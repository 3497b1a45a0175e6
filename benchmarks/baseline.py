"""The site as a WSGI application in which a request's headers can swap the ranking for a baseline.

Middleware, views and templates are the product's own. Only `show_tags` is replaced.
"""

from collections import defaultdict
from contextvars import ContextVar

from django.core.wsgi import get_wsgi_application

site = get_wsgi_application()

from django.db.models import Count, F, Window  # noqa: E402
from django.db.models.functions import RowNumber  # noqa: E402

from experiments.models import Exposure  # noqa: E402
from experiments.serving import services as serving  # noqa: E402
from movielens.pages import (  # noqa: E402
    browse,
    search,
)
from tagging.models import Application, MovieTag, Tag  # noqa: E402
from tagging.search.movies import search_movies  # noqa: E402
from tagging.serving.tag_lists import (  # noqa: E402
    ShownTag,
    TagList,
)

request_headers = ContextVar("request_headers")


def counted_and_sorted(ids, limit):
    rows = Application.objects.filter(movie__in=ids).values_list("movie", "tag").annotate(n=Count("*"))
    return [row[:2] for row in rows.order_by("-n")]


def counted_in_a_window(ids, limit):
    rows = Application.objects.filter(movie__in=ids).values("movie", "tag").annotate(n=Count("*"))
    place = Window(RowNumber(), partition_by="movie", order_by=F("n").desc())
    return rows.annotate(place=place).filter(place__lte=limit).values_list("movie", "tag")


def from_counters(ids, limit):
    """Not a plain site's query: it reads the counters that TagLens keeps."""
    place = Window(RowNumber(), partition_by="movie", order_by="-num_apps")
    rows = MovieTag.objects.filter(movie__in=ids).annotate(place=place)
    return rows.filter(place__lte=limit).values_list("movie", "tag")


QUERIES = {"sorted": counted_and_sorted, "window": counted_in_a_window, "counters": from_counters}


def show_tags(*, movies, viewer, page):
    if not (query := QUERIES.get(request_headers.get().get("HTTP_X_BASELINE"))):
        return serving.show_tags(movies=movies, viewer=viewer, page=page)
    limit = serving.TAGS_ON_A_MOVIE_PAGE if page == Exposure.Page.MOVIE else serving.TAGS_IN_A_RESULT
    best = defaultdict(list)
    for movie, tag in query([movie.pk for movie in movies], limit):
        if len(best[movie]) < limit:
            best[movie].append(tag)
    names = dict(Tag.objects.filter(pk__in=set().union(*best.values())).values_list("pk", "name"))
    return [TagList(movie, [ShownTag(tag, names[tag]) for tag in best[movie.pk]], []) for movie in movies]


def chosen_movies(**asked):
    """No search gives twenty random movies, so a header names them."""
    movies, ids = search_movies(**asked), request_headers.get().get("HTTP_X_MOVIES")
    return movies.filter(pk__in=ids.split(",")) if ids else movies


search.show_tags = browse.show_tags = show_tags
search.search_movies = chosen_movies


def application(environ, start_response):
    request_headers.set(environ)
    return site(environ, start_response)
