"""The API's authentication, throttle and permission classes."""

from typing import TYPE_CHECKING, Any

from rest_framework.authentication import TokenAuthentication, get_authorization_header
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from movielens.common.limits import client_of, count_against_limit
from tagging.common.access import RESEARCHERS, may_act_as
from tagging.common.outages import best_effort

if TYPE_CHECKING:
    from rest_framework.views import APIView  # importing it at run time would be circular


class StrictTokenAuthentication(TokenAuthentication):
    """Refuse other Authorization schemes. DRF would ignore them and fall back on the session.

    `Basic` is let through: a browser sends it with every request to a site behind a proxy's password.
    """

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        found = super().authenticate(request)
        words = get_authorization_header(request).lower().split()
        if not found and words and words[0] != b"basic":
            raise AuthenticationFailed(
                "The Authorization header must be the word Token, a space and your token."
            )
        return found


class HourlyThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: "APIView") -> bool:
        with best_effort():
            count_against_limit("API requests", client_of(request))
        return True


class IsResearcher(BasePermission):
    message = f"This is for staff in the group {RESEARCHERS}."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        return may_act_as(request.user, RESEARCHERS)
