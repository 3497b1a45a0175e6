"""Where a member's mail goes, and whether they get invitations."""

from allauth.account.models import EmailConfirmationHMAC
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from movielens.accounts.views import signed_in_member, signed_in_user
from tagging.common.access import form_of
from tagging.common.locks import lock_login
from tagging.survey.invitations import member_to_unsubscribe, set_unsubscribed


@login_required
@never_cache
@transaction.atomic
def confirm_email(request: HttpRequest, key: str) -> HttpResponse:
    """Allauth's own view needs no sign-in, so a stranger at a mistyped address could confirm it."""
    user = signed_in_user(request)
    # Else a link that is followed while an admin replaces the address could undo the admin's change.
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
