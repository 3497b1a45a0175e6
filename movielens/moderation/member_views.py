"""The moderators' pages about members."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from movielens.accounts.views import signed_in_user
from movielens.common.paging import page_of
from movielens.common.refusals import refusal_as_message
from movielens.moderation import services
from movielens.moderation.views import ROWS, typed_query
from tagging.common.access import form_of, moderators_only
from tagging.models import Member, Movie, Suspension, Sweep, Tag
from tagging.moderation import selectors
from tagging.moderation.suspensions import MAX_REASON_LENGTH


class SuspensionForm(forms.Form):
    reason = forms.CharField(
        max_length=MAX_REASON_LENGTH,
        help_text="Moderators read it, and so does this member on trying to sign in.",
    )


@moderators_only
@require_safe
def members(request: HttpRequest) -> HttpResponse:
    query = typed_query(request)
    rows = selectors.members_named(query) if query else selectors.suspension_log()
    context = {
        "q": query,
        "page": page_of(request, rows, ROWS),
        "suspended": selectors.suspensions_in_force().values_list("member", flat=True),
    }
    return render(request, "moderation/members.html", context)


@moderators_only
@require_safe
def authors(request: HttpRequest, tag_id: int, movie_id: int | None = None) -> HttpResponse:
    named = get_object_or_404(Tag, pk=tag_id)
    if not (tag := Tag.objects.applied().filter(pk=named.merged_into_id or named.pk).first()):
        return redirect("moderation-tag", tag_id)
    movie = None if movie_id is None else get_object_or_404(Movie, pk=movie_id)
    page = page_of(request, selectors.authors_of(tag, movie_id), ROWS)
    return render(request, "moderation/authors.html", {"tag": tag, "movie": movie, "page": page})


@moderators_only
@never_cache
def member_page(request: HttpRequest, member_id: int) -> HttpResponse:
    member = get_object_or_404(Member.objects.select_related("user"), pk=member_id)
    form, actor = SuspensionForm(request.POST if request.method == "POST" else None), signed_in_user(request)
    if form.is_valid():
        with refusal_as_message(request):
            services.suspend(member=member, reason=form.cleaned_data["reason"], actor=actor)
            messages.success(request, "The member is suspended.")
            return redirect("moderation-member", member_id)
    history = list(selectors.suspension_log().filter(member=member)[:ROWS])
    in_force = next((each for each in history if not each.undone_at), None)
    sweep = selectors.sweep_of(member)
    tags = selectors.withdrawn_tags(member) if in_force else selectors.added_tags(member)
    context = {
        "member": member,
        "form": form,
        "history": history,
        "in_force": in_force,
        "refusal": services.why_not_suspend(member=member, actor=actor),
        "sweep": sweep,
        "is_erased": sweep and sweep.erases == Sweep.Erases.EVERYTHING,
        "counts": selectors.event_counts(member),
        "page": page_of(request, tags, ROWS),
    }
    return render(request, "moderation/member.html", context)


@moderators_only
@form_of("moderation-members")
def undo(request: HttpRequest, suspension_id: int) -> HttpResponse:
    suspension = get_object_or_404(Suspension, pk=suspension_id)
    with refusal_as_message(request):
        services.undo_suspension(suspension=suspension, actor=signed_in_user(request))
        messages.success(request, "The suspension is undone.")
    return redirect("moderation-member", suspension.member_id)
