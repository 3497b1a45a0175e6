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

from movielens.common.limits import TooOftenError, client_of, count_against_limit
from movielens.common.paging import MAX_PAGE, PAGE_SIZE, Page, page_of
from tagging.common.outages import best_effort
from tagging.models import Genre, Member, Movie, Tag
from tagging.search.best_fits import TagOnMovie
from tagging.search.recommendations import RELATED_TAGS_SHOWN, related_tags
from tagging.search.selectors import MAX_QUERY_LENGTH, find_genre, has_years, load_genres, search_movies
from tagging.search.tag_names import (
    NEAR_TAGS,
    completions,
    find_spellings,
    fuller_names,
    one_spelling_each,
    unspoiling_tags,
)
from tagging.search.titles import TitleSearch
from tagging.tags.selectors import find_tag
from tagging.tags.services import record_search
from tagging.text.spelling import fold
from tagging.text.tags import quote_tag, split_on_commas

MAX_TAGS = 6  # to ask for, and as many to exclude
MAX_YEAR = 9999
SPELLINGS_NAMED = 2
TIMES_FOR_A_WHOLE_TITLE = 5  # how many times as many members must use a tag as tagged a movie of its name
FILTERS = ("q", "genre", "without_genre", "year_from", "year_to", "spoilers")  # the parameters besides tags


@dataclass(frozen=True)
class Chosen:
    """A tag that a search asks for or excludes."""

    name: str
    spellings: list[Tag]  # empty if no movie shows such a tag
    excluded: bool
    genre: Genre | None = None  # Excluding `sci-fi` also excludes the genre Sci-Fi.

    @property
    def parameter(self) -> str:
        return "without" if self.excluded else "tag"

    @property
    def is_known(self) -> bool:
        return bool(self.spellings or self.genre)

    @property
    def note(self) -> str:
        if self.genre:
            return "tag or genre"
        if others := self.spellings[1 : 1 + SPELLINGS_NAMED]:
            return f"also {', '.join(tag.name for tag in others)}"
        return "" if self.spellings else "no such tag"


def choose_tags(lines: Sequence[str], *, excluded: bool) -> list[Chosen]:
    """The tags in some comma-separated lines. Two names of one tag count once."""
    too_many = forms.ValidationError(f"Give at most {MAX_TAGS} tags.")
    if len(lines := list(filter(None, lines))) > MAX_TAGS:
        raise too_many
    chosen: dict[object, Chosen] = {}
    for line in lines:
        for name, spellings in _tags_in(line):
            names = [tag.name for tag in spellings] or [name]
            genre = next(filter(None, map(find_genre, names)), None) if excluded else None
            chosen.setdefault(frozenset(spellings) or name, Chosen(names[0], spellings, excluded, genre))
            if len(chosen) > MAX_TAGS:
                raise too_many
    return list(chosen.values())


def _tags_in(line: str) -> Iterable[tuple[str, list[Tag]]]:
    """Each name with its spellings. Commas separate names, unless the line finds more as one tag's name."""
    names = split_on_commas(line)
    parts = ((name, find_spellings(name)) for name in names)
    if names == [line] or not (whole := find_spellings(line)):
        return parts
    found = list(parts) if len(names) <= MAX_TAGS else []
    if not (found and all(spellings for _, spellings in found)):
        return [(line, whole)]
    by_tag = {spellings[0]: spellings for _, spellings in found}
    finds_more = search_movies(tags=list(by_tag), spellings=by_tag)[whole[0].num_items :].exists()
    # Spellings ignore commas, but `dark, comedy` does not mean `dark comedy`.
    return found if finds_more or not find_tag(line) else [(line, whole)]


class TagNames(forms.Field):
    """A parameter that may be repeated."""

    widget = forms.MultipleHiddenInput

    def __init__(self, *, excluded: bool) -> None:
        super().__init__(label="excluded tag" if excluded else "tag")
        self.excluded = excluded

    def bound_data(self, data: list[str] | None, initial: Any) -> list[str]:
        return list(filter(None, data or []))

    def clean(self, value: list[str] | None) -> list[Chosen]:
        one = forms.CharField(required=False, max_length=MAX_QUERY_LENGTH)
        return choose_tags(list(map(one.clean, value or [])), excluded=self.excluded)


class SearchForm(forms.Form):
    q = forms.CharField(label="title", required=False, max_length=MAX_QUERY_LENGTH)
    # The text in the header's box, if it was taken for tags.
    typed = forms.CharField(label="title", required=False, max_length=MAX_QUERY_LENGTH)
    tag = TagNames(excluded=False)
    without = TagNames(excluded=True)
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
    genre = find_genre(name)
    if name and not genre:
        raise forms.ValidationError(f"There is no genre called “{name}”.")
    return genre


def check_years(asked: Mapping[str, Any]) -> None:
    first, last = asked.get("year_from"), asked.get("year_to")
    if first is not None and last is not None and first > last:
        raise forms.ValidationError({"year_to": f"The last year, {last}, is before the first, {first}."})


class TagFilter:
    def __init__(self, wanted: list[Chosen], excluded: list[Chosen]) -> None:
        self.wanted, self.excluded, self.chosen = wanted, excluded, wanted + excluded
        self.spellings = {each.spellings[0]: each.spellings for each in wanted if each.spellings}
        self.tags = list(self.spellings)
        self.unknown = [quote_tag(each.name) for each in wanted if not each.is_known]
        self.is_full = max(len(wanted), len(excluded)) >= MAX_TAGS
        # "Did you mean" is about the first unknown tag, or else the last one asked for.
        self.in_doubt = next(
            (each for each in self.chosen if not each.is_known), wanted[-1] if wanted else None
        )

    def chips(self, others: dict[str, str]) -> list[tuple[Chosen, str]]:
        """Each chosen tag, and the URL that removes it. `page=1` keeps that from counting as a search."""
        return [
            (gone, _address([each for each in self.chosen if each != gone], others | {"page": "1"}))
            for gone in self.chosen
        ]

    def address(self, others: dict[str, str]) -> str:
        return _address(self.chosen, others)

    def near_tags(self) -> list[Tag]:
        if not (doubt := self.in_doubt):
            return []
        if doubt.is_known:
            return [tag for tag in fuller_names(doubt.name, doubt.spellings) if tag not in self.tags]
        return completions(doubt.name, unspoiling_tags(), NEAR_TAGS)

    def corrections(self, near: Sequence[Tag], others: dict[str, str]) -> list[tuple[str, str]]:
        """Each near tag's name, and the search with it in place of the tag in doubt."""

        def with_name(name: str) -> str:
            chosen = [replace(each, name=name) if each == self.in_doubt else each for each in self.chosen]
            return _address(chosen, others)

        return [(tag.name, with_name(tag.name)) for tag in near]


def _address(chosen: Sequence[Chosen], others: dict[str, str]) -> str:
    query = [*((each.parameter, quote_tag(each.name)) for each in chosen), *others.items()]
    return f"{reverse('search')}?{urlencode(query)}"


@dataclass(frozen=True)
class Results:
    page: Page
    by_title: TitleSearch | None
    genre: Genre | None
    related_tags: list[TagOnMovie]
    near_titles: list[Movie]
    near_tags: list[Tag]


def visible_tag_or_404(tag_id: int) -> Tag:
    """The tag, or the one that it was merged into."""
    visible = Tag.objects.visible()
    merged = Tag.objects.filter(pk=tag_id)
    return visible.filter(pk=tag_id).first() or get_object_or_404(visible, aliases__in=merged)


def run_search(
    request: HttpRequest, asked: Mapping[str, Any], *, tags: TagFilter, viewer: Member | None
) -> Results:
    """`asked` holds the validated parameters, from `SearchForm` or the API's `MovieQuery`."""
    title, size = asked["q"], asked.get("page_size", PAGE_SIZE)
    genre = find_genre(asked["genre"])
    implied = [each.genre for each in tags.excluded if each.genre != genre]
    matches = search_movies(
        tags=tags.tags,
        spellings=tags.spellings,
        without=[tag for each in tags.excluded for tag in each.spellings],
        genre=genre,
        without_genres=list(filter(None, [asked["without_genre"], *implied])),
        year_from=asked["year_from"],
        year_to=asked["year_to"],
        spoilers=asked["spoilers"],
    )
    if tags.unknown or (asked["genre"] and not genre):
        matches = matches.none()
    by_title = TitleSearch(title, among=matches) if title else None
    page = page_of(request, by_title or matches, size)
    near_titles = by_title.near_titles() if by_title and page.number == 1 else []
    known = [tag for each in tags.chosen for tag in each.spellings]
    related = []
    if known and page.rows and not tags.is_full:
        # Always use the first results, so that every page offers the same tags.
        first = page.rows if (page.number, size) == (1, PAGE_SIZE) else (by_title or matches)[:PAGE_SIZE]
        related = one_spelling_each(related_tags(first, known), RELATED_TAGS_SHOWN)
    # Only a new search counts, and only for the spelling that was asked for.
    # URLs for paging, or for returning after a thumb or sign-in, have `page`.
    if "page" not in request.GET and request.method == "GET":
        # Past the limit the search still works, but no longer affects the rankers that count searches.
        for tag in dict.fromkeys(each.spellings[0] for each in tags.chosen if each.spellings):
            with suppress(TooOftenError), best_effort():
                count_against_limit("counted searches", client_of(request))
                record_search(member=viewer, tag=tag)
    load_genres(page.rows)
    return Results(page, by_title, genre, related, near_titles, tags.near_tags())


def means_the_tag(typed: str, tag: Tag, by_title: TitleSearch, found: Sequence[Movie]) -> bool:
    """Whether text that names a tag means it: `tom hanks` and `heist` do, but `alien` means the movie."""
    if by_title.is_weak or not found:
        return True
    times = TIMES_FOR_A_WHOLE_TITLE if fold(found[0].title) == fold(typed) else 1
    return tag.num_users > times * (found[0].num_taggers + 1)


def scope_of(asked: Mapping[str, Any]) -> str:
    """The end of a heading, such as " from 1990 to 1999, except Sci-Fi"."""
    first, last, genre = asked["year_from"], asked["year_to"], asked["without_genre"]
    years = "" if first is None else f" from {first}"
    if last not in (None, first):
        years += f" to {last}" if years else f" up to {last}"
    elif years and last is None:
        years += " on"
    return f"{years}, except {genre}" if genre else years
