"""The API's authentication, throttle and permission classes."""

from typing import TYPE_CHECKING, Any, cast

from django.contrib.auth.models import AnonymousUser
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, TokenAuthentication, get_authorization_header
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from movielens.common.limits import client_of, count_against_limit
from movielens.host.keys import find_key
from movielens.models import HostKey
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


class HostKeyAuthentication(BaseAuthentication):
    """A host's key is the only way in: a member's token or session is refused."""

    def authenticate(self, request: Request) -> tuple[AnonymousUser, HostKey]:
        scheme, _, secret = get_authorization_header(request).partition(b" ")
        if scheme.lower() != b"bearer":
            raise AuthenticationFailed("The Authorization header must be the word Bearer and a host’s key.")
        if not (key := find_key(secret.strip())):
            raise AuthenticationFailed("This key is unknown, or has been revoked.")
        return AnonymousUser(), key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HostKeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = HostKeyAuthentication
    name = "hostKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `taglens host_key create NAME`."}


class HostThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: "APIView") -> bool:
        with best_effort():
            count_against_limit("host requests", cast(HostKey, request.auth).pk)
        return True


class IsResearcher(BasePermission):
    message = f"This is for staff in the group {RESEARCHERS}."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        return may_act_as(request.user, RESEARCHERS)
