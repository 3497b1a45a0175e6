"""The views that Django calls when a request fails: through an outage or a bug."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from movielens.common.context import last_read_site
from tagging.common.outages import outage_in

RETRY_SECONDS = 60


def api_error(code: str, message: str, fields: dict[str, list[str]] | None = None) -> dict[str, object]:
    """The body of every error that the API returns."""
    return {"error": {"code": code, "message": message, "fields": fields or {}}}


def server_error(request: HttpRequest) -> HttpResponse:
    if outage_in(sys.exception()):
        return unavailable(request)
    return HttpResponse(_render_without_database(request, "500.html"), status=500)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django answers 400 whenever it can't save a session, even if an outage is the cause."""
    return unavailable(request) if outage_in(exception) else defaults.bad_request(request, exception)


def unavailable(request: HttpRequest) -> HttpResponse:
    headers = {"Retry-After": str(RETRY_SECONDS), "Cache-Control": "no-store"}
    if request.path.startswith("/api/"):
        body = api_error("unavailable", "The site can’t do that just now. Try again in a minute.")
        return JsonResponse(body, status=503, headers=headers)
    if "X-Requested-With" in request.headers:
        message = "The site can’t save anything just now. Try again in a minute."
        return HttpResponse(message, "text/plain; charset=utf-8", status=503, headers=headers)
    return HttpResponse(_render_without_database(request, "503.html"), status=503, headers=headers)


def _render_without_database(request: HttpRequest, template: str) -> str:
    """Passing the request would run the context processors, which query the database."""
    context = {
        "taglens": last_read_site(),
        "in_panel": request.path.startswith("/join/"),
        "is_form": request.method == "POST",
    }
    return render_to_string(template, context)
