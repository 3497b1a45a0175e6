from allauth.account.views import signup
from django.contrib import messages
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect


def by_link(request: HttpRequest, key: str) -> HttpResponseBase:
    """The usual form, at an address that holds the link's key. `AccountAdapter` checks and counts that."""
    if request.user.is_authenticated:
        messages.info(
            request,
            f"You are signed in as {request.user.get_username()}, so this link has made no new account. "
            "To make one, sign out and open the link again.",
        )
        return redirect("home")
    return signup(request)  # type: ignore[no-any-return]
