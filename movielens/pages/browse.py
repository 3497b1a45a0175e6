"""The pages that show movies and their tags."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from experiments.models import Exposure
from experiments.serving.consent import invitation_for
from experiments.serving.services import show_tags
from experiments.studies.live import live_study
from experiments.studies.selectors import oldest_open_panel
from movielens.common.paging import Page, page_of
from movielens.pages.search import (
    FILTERS,
    MAX_TAGS,
    Chosen,
    SearchForm,
    TagFilter,
    means_the_tag,
    run_search,
    scope_of,
    visible_tag_or_404,
)
from tagging.common.reading_once import cached_reads
from tagging.models import Member, Movie, Site, Tag
from tagging.search.blurbs import blurb, load_blurbs
from tagging.search.recommendations import more_like
from tagging.search.selectors import all_genres, find_genre, load_genres, search_movies, spoil_a_movie
from tagging.search.shelves import home_shelves
from tagging.search.tag_names import find_spellings, meant_tag, tags_starting, unspoiling_tags
from tagging.search.titles import TitleSearch
from tagging.serving.tag_lists import TagList, TagRow, as_seen_by, tags_by_name
from tagging.site.members import viewer_of
from tagging.site.selectors import current_site
from tagging.suggestions.services import offer_suggestions
from tagging.text.tags import quote_tag, split_on_commas

MOVIES_ON_HOME = 4
ALL_TAGS_ON_A_PAGE = 60
OWN_TAGS_ON_A_PAGE = 100


@require_safe
@never_cache
@cached_reads()
def home(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request.user)
    shelves, other_tags = home_shelves()
    shelved = [pick.movie.pk for shelf in shelves for pick in shelf.picks]
    movies = list(search_movies().exclude(pk__in=shelved)[:MOVIES_ON_HOME])
    load_genres(movies)
    context = {
        "shelves": shelves,
        "other_tags": other_tags,
        "credits": load_blurbs(movies),
        "lists": show_tags(movies=movies, viewer=viewer, page=Exposure.Page.SEARCH),
        "here": request.path,
        "viewer": viewer,
        "invitation": invitation_for(viewer),
        # Only the demo advertises its panel. A real one is for recruited participants.
        "open_panel": oldest_open_panel() if current_site().kind == Site.Kind.DEMO else None,
    }
    return render(request, "pages/home.html", context)


@require_safe
@never_cache
@cached_reads()
def search(request: HttpRequest) -> HttpResponse:
    return _results(request, "pages/search.html")


@require_safe
@never_cache
@cached_reads()
def tag_page(request: HttpRequest, tag_id: int) -> HttpResponse:
    tag = visible_tag_or_404(tag_id)
    if tag.pk != tag_id:
        return redirect("tag", tag.pk, permanent=True)
    return _results(request, "pages/tag.html", page_tag=tag)


@require_safe
@never_cache
def movie_page(request: HttpRequest, movie_id: int) -> HttpResponse:
    return render_movie(request, get_object_or_404(Movie.objects.select_related("synopsis"), pk=movie_id))


@cached_reads()
def render_movie(request: HttpRequest, movie: Movie, typed: str = "", error: str = "") -> HttpResponse:
    viewer = viewer_of(request.user)
    # Paginate first, so that a request with a bad page number logs no exposure.
    all_tags = tags_by_name(movie)
    page = page_of(request, all_tags, ALL_TAGS_ON_A_PAGE, path=movie.get_absolute_url())
    (shown,) = show_tags(movies=[movie], viewer=viewer, page=Exposure.Page.MOVIE)
    context = {
        "movie": movie,
        "blurb": blurb(movie.synopsis.text) if hasattr(movie, "synopsis") else "",
        "shown": shown,
        "own": page_of(request, shown.own[::-1], OWN_TAGS_ON_A_PAGE, movie.get_absolute_url(), "yours"),
        "offer": viewer and offer_suggestions(movie=movie, viewer=viewer),
        "viewer": viewer,
        "invitation": invitation_for(viewer),
        "similar": more_like(movie),
        "typed": typed,
        "study_runs": live_study,
        "error": error,
        "page": page,
        "here": page.here if "page" in request.GET else movie.get_absolute_url(),
        **_unranked_tags(shown, all_tags, page, viewer),
    }
    return render(request, "pages/movie.html", context, status=400 if error else 200)


def _unranked_tags(
    shown: TagList, all_tags: list[TagRow], page: Page, viewer: Member | None
) -> dict[str, Any]:
    """The tags listed below the ranked ones: those that the viewer thumbed, then one page of the others.

    The list is paginated before duplicates are removed, so that a thumb moves no tag to another page.
    """
    ranked, on_page = {tag.id for tag in shown.tags}, {row[0] for row in page.rows}
    others = as_seen_by(viewer, shown.movie, [row for row in all_tags if row[0] not in ranked])
    thumbed = [tag for tag in others if tag.thumb]
    thumbed = [tag for place, tag in enumerate(thumbed) if place < ALL_TAGS_ON_A_PAGE or tag.id in on_page]
    rest = [tag for tag in others if tag.id in on_page and not tag.thumb]
    return {"unranked": thumbed + rest, "thumbed": thumbed, "rest": rest}


def _results(request: HttpRequest, template: str, page_tag: Tag | None = None) -> HttpResponse:
    form = SearchForm(request.GET)
    context = {"form": form, "genres": all_genres(), "tag": page_tag}
    if not form.is_valid():
        return render(request, template, context, status=400)
    asked, viewer = form.cleaned_data, viewer_of(request.user)
    of_page = [Chosen(page_tag.name, find_spellings(page_tag.key), excluded=False)] if page_tag else []
    tags = TagFilter(of_page + asked["tag"], asked["without"])
    results = run_search(request, asked, tags=tags, viewer=viewer)
    if results.by_title and results.page.number == 1 and not tags.chosen:
        typed, found = asked["q"], results.page.rows
        tag = meant_tag(typed)
        # Only the header's box sends `q` alone.
        if set(request.GET) == {"q"} and (line := _tags_meant(typed, tag, results.by_title, found)):
            return redirect(f"{request.path}?{urlencode({'tag': line, 'typed': typed})}")
        context |= {"meant_tag": tag or _tag_with_word(typed, found), "meant_genre": find_genre(typed)}
    shown_on = Exposure.Page.TAG if page_tag else Exposure.Page.SEARCH
    context["lists"] = show_tags(movies=results.page.rows, viewer=viewer, page=shown_on)
    context |= {"asked": asked, "here": results.page.here, **vars(results)}
    context |= {"viewer": viewer, "invitation": invitation_for(viewer)}
    context["credits"] = load_blurbs(results.page.rows)
    if tags.tags and not asked["spoilers"]:
        context["has_spoilers"] = spoil_a_movie([tag for each in tags.wanted for tag in each.spellings])
    others = {name: request.GET[name] for name in FILTERS if request.GET.get(name)}
    context |= {
        "scope": scope_of(asked),
        "is_filtered": bool(others or tags.chosen),
        "tags": tags,
        "chips": tags.chips(others),
        "this_search": tags.address(others),
        "corrections": tags.corrections(results.near_tags, others),
    }
    return render(request, template, context)


def _tags_meant(typed: str, tag: Tag | None, by_title: TitleSearch, found: list[Movie]) -> str:
    """The tags to search for instead of a title, as the tag box takes them. Empty if a title is meant."""
    if tag:
        return quote_tag(tag.name) if means_the_tag(typed, tag, by_title, found) else ""
    names = split_on_commas(typed)
    return (
        typed if by_title.is_weak and 1 < len(names) <= MAX_TAGS and all(map(find_spellings, names)) else ""
    )


def _tag_with_word(typed: str, found: list[Movie]) -> Tag | None:
    """If no tagged movie leads the titles, a tag with a word that starts with the text."""
    if found and found[0].num_apps:
        return None
    return next(iter(tags_starting(typed, unspoiling_tags(), 1)), None)
