from typing import Any, cast

from django.contrib.auth.models import User
from django.db import Error as DatabaseError
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from experiments.serving.comparison import is_comparison_open
from tagging.models import Site
from tagging.site.mail import has_mail_server, is_confirmed
from tagging.site.selectors import current_site

_last_read = Site()


def site_of(request: HttpRequest) -> Site:
    """Read once for a request's view, templates and mail."""
    global _last_read
    known = vars(request)
    if "taglens" not in known:
        known["taglens"] = _last_read = current_site()
    return cast(Site, known["taglens"])


def last_read_site() -> Site:
    """For the page of a server error, which has no request and must not ask the database."""
    return _last_read


def _site_for_page(request: HttpRequest) -> Site:
    """Error pages bear the site's name too, and must be drawn while the database is down."""
    try:
        return site_of(request)
    except DatabaseError:
        return _last_read


def site(request: HttpRequest) -> dict[str, Any]:
    # Not "site": the admin and allauth set that name themselves.
    return {
        "taglens": SimpleLazyObject(lambda: _site_for_page(request)),
        "has_mail_server": has_mail_server,
        "has_confirmed_address": lambda: is_confirmed(cast(User, request.user)),
        "can_compare": is_comparison_open,
        "in_panel": request.path.startswith("/join/"),
    }
