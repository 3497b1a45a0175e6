"""A member's own pages, and the links that they get by email."""

from typing import cast

from allauth.account.models import EmailConfirmationHMAC
from allauth.account.views import signup
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_safe
from rest_framework.authtoken.models import Token

from experiments.studies.live import has_consented, opt_in_study
from movielens.accounts import services
from movielens.common.context import is_closed_to
from movielens.common.paging import page_of
from movielens.common.refusals import refusal_as_message
from tagging.catalogue.selectors import with_public_ids
from tagging.common.access import form_of
from tagging.common.downloads import csv_download
from tagging.common.locks import lock_login
from tagging.datasets.spreadsheet import write_csv
from tagging.models import Member
from tagging.moderation.selectors import sweep_of
from tagging.search.recommendations import picks_for
from tagging.search.selectors import load_genres
from tagging.serving.activity import HISTORY_COLUMNS, latest_movies, movies_touched, thumbed_and_own
from tagging.site.members import member_of, set_opted_out
from tagging.survey.invitations import member_to_unsubscribe, set_unsubscribed

STILL_ERASING = " The records that go with it are being removed, which can take a few minutes."


def signed_in_user(request: HttpRequest) -> User:
    """For views behind login_required."""
    return cast(User, request.user)


def signed_in_member(request: HttpRequest) -> Member:
    return member_of(signed_in_user(request))


@login_required
@require_safe
@never_cache
def me(request: HttpRequest) -> HttpResponse:
    """What the member did lately and what they may like, or with `?all` everything from A to Z."""
    if is_closed_to(request):
        return redirect("settings")
    member, is_all = signed_in_member(request), "all" in request.GET
    if sweep_of(member):
        messages.info(request, "Your tags and thumbs are being brought back, so some may be missing for now.")
    page = page_of(request, movies_touched(member) if is_all else latest_movies(member))
    load_genres(page.rows)
    context = {
        "tab": "all" if is_all else "lately",
        "page": page,
        "here": page.here,
        "lists": thumbed_and_own(member, page.rows),
        "picks": not is_all and picks_for(member),
    }
    return render(request, "pages/me.html", context)


@login_required
@require_safe
@never_cache
def settings_page(request: HttpRequest) -> HttpResponse:
    member, study = signed_in_member(request), opt_in_study()
    context = {
        "member": member,
        "study_asks": study is not None,
        "has_consented": study and has_consented(study, member),
        "token": Token.objects.filter(user=signed_in_user(request)).first(),
        "show_key": request.session.pop("show_key", False),
    }
    return render(request, "pages/settings.html", context)


@login_required
@form_of("settings")
def choose_studies(request: HttpRequest) -> HttpResponse:
    opted_out = request.POST.get("studies") != "in"
    set_opted_out(member=signed_in_member(request), opted_out=opted_out)
    messages.success(
        request, "You are now outside all studies." if opted_out else "You are open to studies again."
    )
    return redirect("settings")


@login_required
@form_of("settings")
def change_token(request: HttpRequest) -> HttpResponse:
    action = request.POST.get("token")
    if action == "make" and Token.objects.filter(user=signed_in_user(request)).exists():
        messages.info(request, "You have a token already, so no other was made.")
    elif action in ("make", "replace"):
        services.replace_token(user=signed_in_user(request))
        request.session["show_key"] = True
    else:
        services.revoke_token(user=signed_in_user(request))
        messages.success(request, "Your token is revoked.")
    return redirect("settings")


@login_required
@require_safe
@never_cache
def download(request: HttpRequest) -> HttpResponse:
    response = csv_download("my-taglens-data.csv")
    write_csv(response, *with_public_ids(HISTORY_COLUMNS, services.records(signed_in_member(request))))
    return response


@login_required
@sensitive_post_parameters("password")
def leave(request: HttpRequest) -> HttpResponse:
    choice, refusal = request.POST.get("contributions"), services.why_not_delete(signed_in_user(request))
    if choice in ("keep", "remove") and not refusal:
        with refusal_as_message(request):
            is_done = services.leave(
                user=signed_in_user(request),
                password=request.POST.get("password", ""),
                remove_contributions=choice == "remove",
            )
            logout(request)
            messages.success(request, "Your account is deleted." + ("" if is_done else STILL_ERASING))
            return redirect("home")
    return render(request, "pages/leave.html", {"choice": choice, "refusal": refusal})


def sign_up_by_link(request: HttpRequest, key: str) -> HttpResponseBase:
    """Allauth's sign-up form. `AccountAdapter` checks the key in the URL and counts its use."""
    if request.user.is_authenticated:
        messages.info(
            request,
            f"You are signed in as {request.user.get_username()}, so this link has made no new account. "
            "To make one, sign out and open the link again.",
        )
        return redirect("home")
    return signup(request)  # type: ignore[no-any-return]


@login_required
@never_cache
@transaction.atomic
def confirm_email(request: HttpRequest, key: str) -> HttpResponse:
    """Allauth's own view needs no sign-in, so a stranger at a mistyped address could confirm it."""
    user = signed_in_user(request)
    # Without the lock, this could undo an admin's simultaneous change of the address.
    lock_login(user)
    if not (link := EmailConfirmationHMAC.from_key(key)):
        messages.info(request, "That link has been used or has expired, or its address was removed.")
    elif link.email_address.user_id != user.pk:
        messages.error(request, "That link is for another account. Sign out, and open it again.")
    elif request.method == "POST":
        link.confirm(request)
    else:
        return render(request, "account/confirm_address.html", {"email": link.email_address.email})
    return redirect("account_email")


@csrf_exempt
@never_cache
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """RFC 8058: a mail program posts here without cookies and follows no redirect. Link scanners only GET."""
    member = member_to_unsubscribe(token)
    if member and request.method == "POST":
        set_unsubscribed(member=member, unsubscribed=True)
    return render(request, "account/unsubscribe.html", {"invited": member}, status=200 if member else 404)


@login_required
@form_of("settings")
def choose_invitations(request: HttpRequest) -> HttpResponse:
    unsubscribed = request.POST.get("invitations") != "on"
    set_unsubscribed(member=signed_in_member(request), unsubscribed=unsubscribed)
    messages.success(request, f"Survey invitations are now {'off' if unsubscribed else 'on'}.")
    return redirect("settings")
