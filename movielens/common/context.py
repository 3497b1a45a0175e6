"""What every template is told about the site."""

from typing import Any, cast

from django import template
from django.conf import settings
from django.contrib.auth.models import User
from django.db import Error as DatabaseError
from django.http import HttpRequest
from django.template.defaultfilters import stringfilter
from django.utils.functional import SimpleLazyObject

from experiments.serving.selectors import is_comparison_open
from tagging.models import Site
from tagging.moderation.selectors import count_waiting
from tagging.site.mail import has_mail_server, is_confirmed
from tagging.site.selectors import current_site
from tagging.text.tags import quote_tag

register = template.Library()
register.filter(quote_tag)
_last_read = Site()


def site_of(request: HttpRequest) -> Site:
    """The site, read once for each request."""
    global _last_read
    known = vars(request)
    if "taglens" not in known:
        known["taglens"] = _last_read = current_site()
    return cast(Site, known["taglens"])


def last_read_site() -> Site:
    """For the pages of server errors, which must not query the database."""
    return _last_read


def _site_for_page(request: HttpRequest) -> Site:
    """Error pages show the site's name too, and must render while the database is down."""
    try:
        return site_of(request)
    except DatabaseError:
        return _last_read


def is_closed_to(request: HttpRequest) -> bool:
    return not settings.TAGLENS_PUBLIC_PAGES and not request.user.is_staff


def site(request: HttpRequest) -> dict[str, Any]:
    # The admin and allauth already use the name "site".
    return {
        "taglens": SimpleLazyObject(lambda: _site_for_page(request)),
        "has_mail_server": has_mail_server,
        "has_confirmed_address": lambda: is_confirmed(cast(User, request.user)),
        "can_compare": is_comparison_open,
        "reports_waiting": count_waiting,
        "is_closed": lambda: is_closed_to(request),
        "in_panel": request.path.startswith("/join/"),
    }


@register.filter(is_safe=True)
@stringfilter
def worded(sentence: str, site: Site) -> str:
    """For a sentence that Python supplies: `{{ table.note|worded:taglens }}`."""
    return site.worded(sentence)
