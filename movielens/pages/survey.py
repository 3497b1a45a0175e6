"""The survey, as plain forms."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from movielens.accounts.views import signed_in_member
from tagging.common.access import form_of
from tagging.errors import OddFormError, RefusedError
from tagging.models import Movie
from tagging.site.members import viewer_of
from tagging.site.selectors import current_site
from tagging.survey.selectors import MAX_TAGS, MOVIES_ASKED, is_extra, movies_rated, open_sheet
from tagging.survey.services import STARS, next_sheet, rate_tags, skip_movie


@require_safe
@never_cache
def survey(request: HttpRequest) -> HttpResponse:
    member = viewer_of(request.user)
    rated = movies_rated(member) if member else 0
    context: dict[str, Any] = {"rated": rated, "asked": MOVIES_ASKED, "max_tags": MAX_TAGS}
    if not current_site().survey_open:
        state = "closed"
    elif not member:
        state = "signed-out"
    elif "paused" in request.GET:
        state = "paused"
    elif rated >= MOVIES_ASKED and "more" not in request.GET and not open_sheet(member):
        state = "finished"
    elif sheet := next_sheet(member=member):
        seen = urlencode({f"tag-{tag.id}": tag.stars for tag in sheet.tags if tag.stars})
        context |= {"sheet": sheet, "movie": sheet.movie, "stars": STARS, "seen": seen}
        return render(request, "survey/sheet.html", context)
    else:
        state = "no-movies"
    return render(request, "survey/notice.html", context | {"state": state})


@login_required
@form_of("survey")
def answer(request: HttpRequest, movie_id: int) -> HttpResponse:
    member, movie = signed_in_member(request), get_object_or_404(Movie, pk=movie_id)
    act, wants_more = request.POST.get("act"), is_extra(member, movie)
    finish = act != "pause"
    try:
        if act == "skip":
            skip_movie(member=member, movie=movie, seen=_seen_stars(request.POST))
        elif late := rate_tags(member=member, movie=movie, stars=_changed_stars(request.POST), finish=finish):
            warning = f"Not saved: your stars for {len(late)} of the tags, which have since left the survey."
            messages.warning(request, warning)
    except RefusedError as error:
        messages.error(request, str(error))
        return redirect("survey")
    return redirect(reverse("survey") + ("?paused" if act == "pause" else "?more" if wants_more else ""))


def _changed_stars(posted: Mapping[str, Any]) -> dict[int, int | None]:
    """Only these are saved, so that a page left open does not erase newer ratings."""
    seen = _seen_stars(posted)
    return {tag: stars for tag, stars in _stars(posted).items() if stars != seen.get(tag)}


def _seen_stars(posted: Mapping[str, Any]) -> dict[int, int | None]:
    return _stars(dict(parse_qsl(posted.get("seen", ""))))


def _stars(posted: Mapping[str, Any]) -> dict[int, int | None]:
    fields = {name.removeprefix("tag-"): value for name, value in posted.items() if name.startswith("tag-")}
    try:
        return {int(tag): int(value) if value else None for tag, value in fields.items()}
    except ValueError:
        raise OddFormError from None
