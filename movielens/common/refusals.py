"""Showing a RefusedError to the user, and explaining the refusals that Django makes silently."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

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


def explain_refusals(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Django says nothing when it refuses a method, or drops a form that was sent while signed out."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        if response.status_code == 405 and not response.content:
            page = render(request, "405.html", status=405)
            page["Allow"] = response["Allow"]
            return page
        after_sign_in = parse_qs(urlsplit(response.get("Location", "")).query).get("next")
        was_sent_to_sign_in = after_sign_in == [request.get_full_path()] and request.user.is_anonymous
        if request.method == "POST" and was_sent_to_sign_in:
            messages.warning(request, "You are signed out, so that was not done. Sign in, and try again.")
        return response

    return middleware
