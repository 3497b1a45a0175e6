"""What members get while the disk is full, or the database is locked or down."""

import sys
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from movielens.api.errors import Unavailable, shaped
from movielens.pages.stale_form import can_be_sent_again
from tagging.common.outages import outage_in
from tagging.common.patience import serving_request

_READS = ("GET", "HEAD", "OPTIONS")


def limit_waiting(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        with serving_request(only_reads=request.method in _READS):
            return respond(request)

    return middleware


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this for a view's or a middleware's exception, and then logs that as an error."""
    if not outage_in(sys.exception()):
        return defaults.server_error(request)
    response: HttpResponse
    if request.path.startswith("/api/"):
        response = JsonResponse(shaped(Unavailable.default_code, str(Unavailable.default_detail), {}))
    elif "X-Requested-With" in request.headers:
        message = "The site can’t save anything just now. Try again in a minute."
        response = HttpResponse(message, "text/plain; charset=utf-8")
    else:
        response = HttpResponse(_page(request))
    response.status_code = Unavailable.status_code
    response["Retry-After"] = Unavailable.wait
    response["Cache-Control"] = "no-store"
    return response


def _page(request: HttpRequest) -> str:
    """Drawn without the context processors, which read the database."""
    context = {
        "in_panel": request.path.startswith("/join/"),
        "is_act": request.method not in _READS,
        # With the form's own token, which may not have been checked yet.
        "fields": _fields_to_keep(request),
    }
    return render_to_string("503.html", context)


def _fields_to_keep(request: HttpRequest) -> list[tuple[str, str]]:
    # Reading an upload may be what found the disk full.
    if request.content_type != "application/x-www-form-urlencoded" or not can_be_sent_again(request):
        return []
    return [(name, value) for name, values in request.POST.lists() for value in values]
