"""A search for movies, which the pages and the API share."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from experiments.models import Exposure
from experiments.serving.services import show_tags
from movielens.common.limits import TooOftenError, client_of, count_against_limit
from movielens.common.paging import MAX_PAGE, PAGE_SIZE, Page, page_of
from tagging.common.outages import best_effort
from tagging.models import Genre, Member, Movie, Tag
from tagging.search.best_fits import TagOnMovie
from tagging.search.recommendations import related_tags
from tagging.search.selectors import MAX_QUERY_LENGTH, find_genre, has_years, load_genres, search_movies
from tagging.search.tag_names import near_tags, unspoiling_tags
from tagging.search.titles import TitleSearch
from tagging.serving.tag_lists import TagList
from tagging.tags.selectors import find_visible_tag
from tagging.tags.services import record_search

MAX_TAGS = 6  # to ask for, and as many to exclude
MAX_YEAR = 9999


class TagNames(forms.Field):
    """A parameter that may be repeated. Blank ones are dropped."""

    widget = forms.MultipleHiddenInput

    def bound_data(self, data: list[str] | None, initial: Any) -> list[str]:
        return list(filter(None, data or []))

    def clean(self, value: list[str] | None) -> list[str]:
        one = forms.CharField(required=False, max_length=MAX_QUERY_LENGTH)
        if len(names := [name for name in map(one.clean, value or []) if name]) > MAX_TAGS:
            raise forms.ValidationError(f"Give at most {MAX_TAGS} tags.")
        return names


class SearchForm(forms.Form):
    q = forms.CharField(label="title", required=False, max_length=MAX_QUERY_LENGTH)
    tag = TagNames(label="tag")
    without = TagNames(label="excluded tag")
    genre = forms.CharField(label="genre", required=False, max_length=MAX_QUERY_LENGTH)
    without_genre = forms.CharField(label="excluded genre", required=False, max_length=MAX_QUERY_LENGTH)
    year_from = forms.IntegerField(label="year", required=False, min_value=-MAX_YEAR, max_value=MAX_YEAR)
    year_to = forms.IntegerField(label="year", required=False, min_value=-MAX_YEAR, max_value=MAX_YEAR)
    spoilers = forms.BooleanField(required=False)
    page = forms.IntegerField(label="page", required=False, min_value=1, max_value=MAX_PAGE)

    has_years = staticmethod(has_years)

    def clean_without_genre(self) -> Genre | None:
        return checked_genre(self.cleaned_data["without_genre"])

    def clean(self) -> None:
        check_years(self.cleaned_data)


def checked_genre(name: str) -> Genre | None:
    if name and not (genre := find_genre(name)):
        raise forms.ValidationError(f"There is no genre called “{name}”.")
    return genre if name else None


def check_years(asked: Mapping[str, Any]) -> None:
    first, last = asked.get("year_from"), asked.get("year_to")
    if first is not None and last is not None and first > last:
        raise forms.ValidationError({"year_to": f"The last year, {last}, is before the first, {first}."})


@dataclass(frozen=True)
class Chosen:
    name: str
    tag: Tag | None  # None if no movie shows a tag of that name
    excluded: bool

    @property
    def parameter(self) -> str:
        return "without" if self.excluded else "tag"

    @property
    def note(self) -> str:
        return "" if self.tag else "no such tag"

    @property
    def is_known(self) -> bool:
        return bool(self.tag)


class TagFilter:
    def __init__(self, tags: Iterable[Tag | str], without: Iterable[str]) -> None:
        """Blank names are dropped, and two names of one tag count once."""
        named = [_choose(tag, False) for tag in tags if tag] + [_choose(tag, True) for tag in without if tag]
        self.chosen = list(dict.fromkeys(named))
        self.wanted = [each for each in self.chosen if not each.excluded]
        self.excluded = [each for each in self.chosen if each.excluded]
        self.tags = [each.tag for each in self.wanted if each.tag]
        self.without = [each.tag for each in self.excluded if each.tag]
        self.known = list(dict.fromkeys(self.tags + self.without))
        self.unknown = [each.name for each in self.wanted if not each.tag]
        self.first_miss = next((each for each in self.chosen if not each.tag), None)
        self.is_full = max(len(self.wanted), len(self.excluded)) >= MAX_TAGS

    def chips(self, others: dict[str, str]) -> list[tuple[Chosen, str]]:
        """Each chosen tag, and the URL that removes it. `page=1` keeps that from counting as a search."""
        return [
            (gone, _address([each for each in self.chosen if each != gone], others | {"page": "1"}))
            for gone in self.chosen
        ]

    def address(self, others: dict[str, str]) -> str:
        return _address(self.chosen, others)

    def corrections(self, near: Sequence[Tag], others: dict[str, str]) -> list[tuple[str, str]]:
        """Each near tag's name, and the search with it in place of the first name that no tag has."""

        def with_name(name: str) -> str:
            chosen = [replace(each, name=name) if each == self.first_miss else each for each in self.chosen]
            return _address(chosen, others)

        return [(tag.name, with_name(tag.name)) for tag in near]


def _choose(asked: Tag | str, excluded: bool) -> Chosen:
    tag = asked if isinstance(asked, Tag) else find_visible_tag(asked)
    return Chosen(tag.name if tag else str(asked), tag, excluded)


def _address(chosen: Sequence[Chosen], others: dict[str, str]) -> str:
    query = [*((each.parameter, each.name) for each in chosen), *others.items()]
    return f"{reverse('search')}?{urlencode(query)}"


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
    asked: Mapping[str, Any],
    *,
    tags: TagFilter,
    viewer: Member | None,
    shown_on: Exposure.Page,
) -> Results:
    """`asked` holds the validated parameters, from `SearchForm` or the API's `MovieQuery`."""
    title, genre, spoilers = asked["q"], asked["genre"], asked["spoilers"]
    size = asked.get("page_size", PAGE_SIZE)
    known_genre = find_genre(genre) if genre else None
    matches = search_movies(
        tags=tags.tags,
        without=tags.without,
        genre=known_genre,
        without_genres=[asked["without_genre"]] if asked["without_genre"] else [],
        year_from=asked["year_from"],
        year_to=asked["year_to"],
        spoilers=spoilers,
    )
    if tags.unknown or (genre and not known_genre):
        matches = matches.none()
    by_title = TitleSearch(title, among=matches) if title else None
    page = page_of(request, by_title or matches, size)
    near_titles = by_title.near_titles() if by_title and page.number == 1 else []
    near = near_tags(tags.first_miss.name, unspoiling_tags()) if tags.first_miss else []
    related = []
    if tags.known and page.rows and not tags.is_full:
        # Always use the first results, so that every page offers the same tags.
        first = page.rows if (page.number, size) == (1, PAGE_SIZE) else (by_title or matches)[:PAGE_SIZE]
        related = related_tags(first, tags.known)
    # Only a new search counts. URLs for paging, or for returning after a thumb or sign-in, have `page`.
    if "page" not in request.GET and request.method == "GET":
        # Past the limit the search still works, but no longer affects the rankers that count searches.
        for tag in tags.known:
            with suppress(TooOftenError), best_effort():
                count_against_limit("counted searches", client_of(request))
                record_search(member=viewer, tag=tag)
    load_genres(page.rows)
    lists = show_tags(movies=page.rows, viewer=viewer, page=shown_on)
    return Results(page, lists, known_genre, related, near_titles, near)
