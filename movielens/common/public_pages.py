"""With TAGLENS_PUBLIC_PAGES off, only staff can browse, and nobody can sign up."""

import re
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from movielens.common.context import is_closed_to
from movielens.common.error_pages import api_error

# Each of these has a guard of its own, or shows nothing of the catalogue. `me/` is for earlier members.
_STILL_OPEN = re.compile(
    r"/(api/v1/(host|experiments|schema|docs)|join|dashboard|moderation|admin|me|study|accounts(?!/signup)"
    r"|posters|about|privacy|healthz|robots\.txt|favicon\.ico)(/|$)"
)


def close_public_pages(
    respond: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if _STILL_OPEN.match(request.path) or not is_closed_to(request):
            return respond(request)
        if request.path.startswith("/api/"):
            return JsonResponse(api_error("not_found", "The members’ API is turned off."), status=404)
        if request.path == "/":
            return redirect("settings" if request.user.is_authenticated else "account_login")
        return render(request, "404.html", status=404)

    return middleware
