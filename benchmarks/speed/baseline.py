"""The site with its ranking replaced by a plain count of applications, as a WSGI application.

Middleware, views and templates are TagLens's own. Only `show_tags` is replaced, so the baseline reads no
thumbs, runs no model and logs no exposures.
"""

from collections import defaultdict

from metered import application  # isort: skip (importing it sets Django up)

from django.db.models import Count, F, Window
from django.db.models.functions import RowNumber

from experiments.models import Exposure
from experiments.serving.services import TAGS_IN_A_RESULT, TAGS_ON_A_MOVIE_PAGE
from movielens.api import host
from movielens.pages import browse, search
from tagging.models import Application, Tag
from tagging.serving.tag_lists import ShownTag, TagList


def counted_and_sorted(ids, limit):
    rows = Application.objects.filter(movie__in=ids).values_list("movie", "tag").annotate(n=Count("*"))
    return [row[:2] for row in rows.order_by("-n")]


def counted_in_a_window(ids, limit):
    rows = Application.objects.filter(movie__in=ids).values("movie", "tag").annotate(n=Count("*"))
    place = Window(RowNumber(), partition_by="movie", order_by=F("n").desc())
    return rows.annotate(place=place).filter(place__lte=limit).values_list("movie", "tag")


def counting(way):
    """Gunicorn's entry point: `baseline:counting("sorted")` or `baseline:counting("window")`."""
    query = {"sorted": counted_and_sorted, "window": counted_in_a_window}[way]

    def show_tags(*, movies, viewer, page, limit=None):
        limit = limit or (TAGS_ON_A_MOVIE_PAGE if page == Exposure.Page.MOVIE else TAGS_IN_A_RESULT)
        best = defaultdict(list)
        for movie, tag in query([movie.pk for movie in movies], limit):
            if len(best[movie]) < limit:
                best[movie].append(tag)
        names = dict(Tag.objects.filter(pk__in=set().union(*best.values())).values_list("pk", "name"))
        return [TagList(movie, [ShownTag(tag, names[tag]) for tag in best[movie.pk]], []) for movie in movies]

    search.show_tags = browse.show_tags = host.show_tags = show_tags
    return application
