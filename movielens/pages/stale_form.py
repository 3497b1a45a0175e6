"""A form whose CSRF token is out of date, as every open page's is after a sign-in in another tab."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Refuse it, and offer to send it again if it came from one of our own pages."""
    fields = [(name, value) for name, values in request.POST.lists() for value in values]
    context = {
        "fields": [(name, value) for name, value in fields if name != "csrfmiddlewaretoken"],
        "button": request.POST.get("pressed"),
        "may_resend": _may_resend(request),
    }
    return render(request, "403_csrf.html", context, status=403)


def can_be_sent_again(request: HttpRequest) -> bool:
    """Whether it is a form from one of our own pages, which another page may hold."""
    ours = (f"{request.scheme}://{request.get_host()}", settings.TAGLENS_URL)
    return (
        request.method == "POST"
        and request.headers.get("Origin") in ours
        # A page must not hold a password, and can't hold a file.
        and not any("password" in name for name in request.POST)
        and not request.FILES
    )


def _may_resend(request: HttpRequest) -> bool:
    return (
        can_be_sent_again(request)
        and request.user.is_authenticated
        and request.POST.get("owner", "") in ("", str(request.user.pk))
    )
