from typing import TYPE_CHECKING

from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from movielens.limits import client_of, spend
from tagging.access import RESEARCHERS, may_act_as

if TYPE_CHECKING:
    from rest_framework.views import APIView  # which imports this module as it is defined


class HourlyThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: "APIView") -> bool:
        spend("API requests", client_of(request))
        return True


class IsResearcher(BasePermission):
    message = f"This is for staff in the group {RESEARCHERS}."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        return may_act_as(request.user, RESEARCHERS)
