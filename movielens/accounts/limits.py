"""The limits on allauth's forms, in place of its own.

Allauth counts a sign-in as failed until its password has been checked, and refuses a request that waits over
a second for the counter's lock. Both would turn away a class of students who sign in at the same moment.
"""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from movielens.common.limits import TooOftenError, address_of, check_limit, count_against_limit, forget_count

BY_ADDRESS = {
    "account_signup": "sign-ups",
    "sign-up-link": "sign-ups",
    "account_login": "sign-ins",
    "account_reset_password": "password resets",
    "account_reset_password_from_key": "password resets",
}
BY_MEMBER = {
    "account_change_password": "account changes",
    "account_set_password": "account changes",
    "account_reauthenticate": "account changes",
    "account_email": "account changes",
}


class LimitAccountForms(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *view_and_arguments: Any) -> HttpResponse | None:
        # Allauth's views treat a PUT as a POST.
        if request.method in ("GET", "HEAD") or not request.resolver_match:
            return None
        view = request.resolver_match.view_name
        try:
            if view in BY_ADDRESS:
                count_against_limit(BY_ADDRESS[view], address_of(request))
            elif view in BY_MEMBER and request.user.pk:
                count_against_limit(BY_MEMBER[view], request.user.pk)
        except TooOftenError as error:
            page = render(request, "429.html", {"refusal": error}, status=429)
            page["Retry-After"] = error.seconds
            return page
        return None


def limit_guesses(
    request: HttpRequest, username: str, check_password: Callable[[], User | None]
) -> User | None:
    """Return the password check's result, and count it if it failed.

    The limits are checked again after the slow hashing. Otherwise an attacker could get past them by sending
    many guesses in parallel.
    """
    counts = {"failures of an account": _folded(username), "failures at an address": address_of(request)}
    for action, client in counts.items():
        check_limit(action, client)
    user = check_password()
    for action, client in counts.items():
        if user:
            check_limit(action, client)
        else:
            count_against_limit(action, client)
    return user


def forget_guesses(username: str) -> None:
    forget_count("failures of an account", _folded(username))


def _folded(username: str) -> str:
    """PostgreSQL compares names in upper case, so a dotless i finds the same account as an i."""
    return username.upper().casefold()
