from typing import Any

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from tagging.selectors.site import current_site


def site(request: HttpRequest) -> dict[str, Any]:
    # Not "site": the admin and allauth set that name themselves.
    return {"taglens": SimpleLazyObject(current_site)}
