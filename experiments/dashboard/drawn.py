"""What a page was drawn from, kept so that its figures and files agree with it while the counts move on."""

import json
from collections.abc import Callable
from hashlib import sha256
from typing import Generic, NamedTuple, TypeVar

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from experiments.dashboard.downloadable import wants_file
from tagging.common.counted import kept

T = TypeVar("T")
PAGES_KEPT = 30
SECONDS_KEPT = 24 * 60 * 60


class Drawn(NamedTuple, Generic[T]):
    """`query` goes into the page's links to its files."""

    value: T
    query: str


def as_drawn(request: HttpRequest, name: str, read: Callable[[], T]) -> Drawn[T] | None:
    """The JSON value that `read` gives or, for a file, that it gave its page. None if that is gone."""
    asked = request.GET.get("drawn", "") if wants_file(request) else ""
    if asked in _recent(name) and (value := kept(_key(name, asked))) is not None:
        return Drawn(value, f"drawn={asked}&")
    text = json.dumps(value := read())
    digest = sha256(text.encode()).hexdigest()[:16]
    if not wants_file(request):
        _keep(name, digest, text)
    return Drawn(value, f"drawn={digest}&") if asked in ("", digest) else None


def outdated(request: HttpRequest) -> HttpResponse:
    return render(request, "experiments/outdated.html", status=410)


def _keep(name: str, digest: str, text: str) -> None:
    # The database's cache lets expired entries pile up, so the oldest are deleted here.
    recent = [digest, *(other for other in _recent(name) if other != digest)]
    cache.set(_key(name, digest), text, SECONDS_KEPT)
    cache.set(_key(name, "recent"), json.dumps(recent[:PAGES_KEPT]), None)
    cache.delete_many(_key(name, old) for old in recent[PAGES_KEPT:])


def _recent(name: str) -> list[str]:
    return kept(_key(name, "recent")) or []


def _key(name: str, part: str) -> str:
    return f"drawn:1:{name}:{part}"
