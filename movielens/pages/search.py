"""A search for movies, as pages and the API both run it."""

from contextlib import suppress
from dataclasses import dataclass

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from experiments.models import Exposure
from experiments.serving.services import show_tags
from movielens.common.limits import TooOftenError, client_of, count_against_limit
from movielens.common.paging import PAGE_SIZE, Page, page_of
from movielens.pages.tag_filter import TagFilter
from tagging.common.outages import best_effort
from tagging.models import Genre, Member, Movie, Tag
from tagging.search.best_fits import TagOnMovie
from tagging.search.recommendations import related_tags
from tagging.search.selectors import find_genre, load_genres, search_movies
from tagging.search.tag_names import near_tags, unspoiling_tags
from tagging.search.titles import TitleSearch
from tagging.serving.tag_lists import TagList
from tagging.tags.searches import record_search


@dataclass(frozen=True)
class Results:
    page: Page
    lists: list[TagList]
    genre: Genre | None
    related_tags: list[TagOnMovie]
    near_titles: list[Movie]
    near_tags: list[Tag]


def visible_tag_or_404(tag_id: int) -> Tag:
    """The tag, or the one that it was merged into."""
    tag = get_object_or_404(Tag, pk=tag_id)
    return get_object_or_404(Tag.objects.visible(), pk=tag.merged_into_id or tag.pk)


def run_search(
    request: HttpRequest,
    *,
    viewer: Member | None,
    shown_on: Exposure.Page,
    title: str,
    tags: TagFilter,
    genre: str,
    spoilers: bool,
    size: int = PAGE_SIZE,
) -> Results:
    known_genre = find_genre(genre) if genre else None
    matches = search_movies(tags=tags.tags, without=tags.without, genre=known_genre, spoilers=spoilers)
    if tags.unknown or (genre and not known_genre):
        matches = matches.none()
    by_title = TitleSearch(title, among=matches) if title else None
    page = page_of(request, by_title or matches, size)
    near_titles = by_title.near_titles() if by_title and page.number == 1 else []
    near = near_tags(tags.first_miss.name, unspoiling_tags()) if tags.first_miss else []
    related = []
    if tags.known and page.rows and not tags.is_full:
        # The same on every page, and for any size of page.
        first = page.rows if (page.number, size) == (1, PAGE_SIZE) else (by_title or matches)[:PAGE_SIZE]
        related = related_tags(first, tags.known)
    # Paging, and coming back from a thumb or from signing in, all name a page.
    if "page" not in request.GET and request.method == "GET":
        # Past the limit the search still works, but no longer sways the rankers that count searches.
        for tag in tags.known:
            with suppress(TooOftenError), best_effort():
                count_against_limit("counted searches", client_of(request))
                record_search(member=viewer, tag=tag)
    load_genres(page.rows)
    return Results(
        page,
        show_tags(movies=page.rows, viewer=viewer, page=shown_on),
        known_genre,
        related,
        near_titles,
        near,
    )
