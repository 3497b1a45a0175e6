"""Staff roles, and the decorators that restrict views to them."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

View = Callable[..., HttpResponseBase]

RESEARCHERS = "Researchers"
MODERATORS = "Moderators"
GROUP_PERMISSIONS = {RESEARCHERS: "tagging.research", MODERATORS: "tagging.moderate"}

# Administrators have it, and can give it to other staff. No group has it by default.
OWNERS_PERMISSION = "tagging.change_site"


def may_act_as(user: User | AnonymousUser, group: str) -> bool:
    return user.is_staff and user.has_perm(GROUP_PERMISSIONS[group])


def is_owner(user: User | AnonymousUser) -> bool:
    return user.is_staff and user.has_perm(OWNERS_PERMISSION)


def _restricted_to(admits: Callable[[User | AnonymousUser], bool], who: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not admits(request.user):
                raise PermissionDenied(f"This page is for {who}.")
            return view(request, *args, **kwargs)

        return login_required(guarded)

    return decorate


owners_only = _restricted_to(is_owner, "the site’s administrators")
researchers_only = _restricted_to(partial(may_act_as, group=RESEARCHERS), f"staff in the group {RESEARCHERS}")
moderators_only = _restricted_to(partial(may_act_as, group=MODERATORS), f"staff in the group {MODERATORS}")


def form_of(page: str, *arguments: str) -> Callable[[View], View]:
    """For a view that only takes POST. Other methods redirect to `page`, with the named URL arguments."""

    def decorate(view: View) -> View:
        @wraps(view)
        def posted(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            if request.method != "POST":
                return redirect(page, *(kwargs[name] for name in arguments))
            return view(request, **kwargs)

        return posted

    return decorate
