"""Telling the user that a request was refused."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse

from tagging.errors import RefusedError


@contextmanager
def refusal_as_message(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        messages.error(request, str(error))


@contextmanager
def refusal_as_form_error() -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        raise ValidationError(str(error)) from error


def warn_of_dropped_forms(
    respond: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Django says nothing when it drops a form that was sent while signed out."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        after_sign_in = parse_qs(urlsplit(response.get("Location", "")).query).get("next")
        was_sent_to_sign_in = after_sign_in == [request.get_full_path()] and request.user.is_anonymous
        if request.method == "POST" and was_sent_to_sign_in:
            messages.warning(request, "You are signed out, so that was not done. Sign in, and try again.")
        return response

    return middleware
