"""The views that thumb, add, remove and report tags. They answer both the page's script and plain forms."""

from urllib.parse import urldefrag

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import format_html
from django.utils.http import url_has_allowed_host_and_scheme

from movielens.accounts.views import signed_in_member
from movielens.common.context import site_of
from movielens.common.limits import TooOftenError, count_against_limit
from movielens.common.refusals import refusal_as_message
from movielens.pages.browse import render_movie
from movielens.pages.chips import chips
from movielens.pages.tag_actions import ADDING, Done, describe, keep_for_sign_in, perform
from tagging.errors import RefusedError
from tagging.models import Member, Movie, MovieTag, Tag, TagReport
from tagging.moderation.services import report_tag
from tagging.serving.tag_lists import own_tags
from tagging.site.members import member_of


def change_tags(request: HttpRequest, movie_id: int) -> HttpResponse:
    movie = get_object_or_404(Movie, pk=movie_id)
    in_place = request.headers.get("X-Requested-With") == "fetch"
    came_from, anchor = urldefrag(_came_from(request, movie))
    place = f"{came_from}#{anchor or f'movie-{movie.pk}'}"
    member = member_of(request.user) if request.user.is_authenticated else None
    if request.method != "POST":
        return HttpResponseRedirect(place) if member else redirect_to_login(place)
    if not member:
        keep_for_sign_in(request, movie)
        to_sign_in = redirect_to_login(place)
        return HttpResponse(status=401, headers={"Location": to_sign_in.url}) if in_place else to_sign_in

    try:
        if request.POST.get("owner", "") not in ("", str(member.user_id)):
            raise RefusedError("Someone else has signed in since this page was opened. Reload it.")
        done = perform(request.POST, member, movie, request.session)
    except RefusedError as error:
        return _refuse(request, movie, error, in_place, place)
    if in_place:
        return HttpResponse(_added_chips(request, done, member, movie))

    messages.success(request, _message(request, done, member, movie))
    if done.verb in ADDING and came_from.partition("?")[0] == movie.get_absolute_url():
        part = "tag" if done.verb == "adopt" else "own"
        place = f"{came_from}#{part}-{movie.pk}-{done.tags[0].pk}"
    return HttpResponseRedirect(place)


def _refuse(
    request: HttpRequest, movie: Movie, error: RefusedError, in_place: bool, place: str
) -> HttpResponse:
    if "leaving" in request.POST:  # The page has closed, so the next one shows the refusal.
        messages.error(request, f"A change to the tags of {movie} was not saved. {error}")
    if in_place:
        status = 429 if isinstance(error, TooOftenError) else 400
        return HttpResponse(str(error), "text/plain; charset=utf-8", status)
    if "tags" in request.POST:
        return render_movie(request, movie, typed=request.POST["tags"], error=str(error))
    messages.error(request, f"Not saved. {error}")
    return HttpResponseRedirect(place)


def _added_chips(request: HttpRequest, done: Done, member: Member, movie: Movie) -> str:
    if done.verb not in ADDING:
        return ""
    added = {tag.pk for tag in done.tags}
    tags = [tag for tag in own_tags(member, [movie.pk])[movie.pk] if tag.id in added]
    return chips(tags, "own", movie.pk, site_of(request).item)


def _message(request: HttpRequest, done: Done, member: Member, movie: Movie) -> str:
    sentence = describe(done, member, movie, request.session)
    if done.verb != "remove":
        return sentence
    undo = '{} <button form="undo" formaction="{}" name="act" value="undo:{}" class="link">Undo</button>'
    return format_html(undo, sentence, request.path, done.tags[0].pk)


def _came_from(request: HttpRequest, movie: Movie) -> str:
    address = request.POST.get("next", "")
    is_ours = address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)
    return address if is_ours else movie.get_absolute_url()


class ReportForm(forms.Form):
    tag = forms.ModelChoiceField(Tag.objects.all())
    reason = forms.ChoiceField(choices=TagReport.Reason)


@login_required
def report(request: HttpRequest, movie_id: int) -> HttpResponse:
    movie, member = get_object_or_404(Movie, pk=movie_id), signed_in_member(request)
    if request.method == "POST":
        form = ReportForm(request.POST)
        with refusal_as_message(request):
            if not form.is_valid():
                raise RefusedError("Choose a tag and a reason.")
            count_against_limit("reports", member.pk)
            report_tag(member=member, movie=movie, **form.cleaned_data)
            messages.success(request, "Thank you. A moderator will look at that tag.")
            return redirect(movie)
    # Ordered by name, so that the list is the same in every arm of a study.
    movie_tags = (
        MovieTag.objects.visible()
        .filter(movie=movie)
        .order_by("tag__key")
        .values_list("tag", "tag__name", "spoiler")
    )
    context = {
        "movie": movie,
        "tags": [(pk, name) for pk, name, spoiler in movie_tags if not spoiler],
        "spoilers": [(pk, name) for pk, name, spoiler in movie_tags if spoiler],
        "reasons": TagReport.Reason.choices,
    }
    return render(request, "pages/report.html", context)
