"""A short-lived cache for values that a page or a simulation reads many times, such as the site."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast

from django.db import connection

T = TypeVar("T")


@dataclass
class _Cache:
    is_active: Callable[[], bool]
    results: dict[object, Any] = field(default_factory=dict)


_cache: ContextVar[_Cache | None] = ContextVar("values_already_read", default=None)


@contextmanager
def as_sole_writer() -> Iterator[None]:
    """Cache the results of `read_once` functions. Use it only where nothing can change them meanwhile."""
    yield from _caching(lambda: True)


@contextmanager
def for_one_page() -> Iterator[None]:
    """Cache them too, except inside a transaction that the view opens, where a write may depend on them."""
    depth = len(connection.atomic_blocks)
    yield from _caching(lambda: len(connection.atomic_blocks) == depth)


def read_once(read: Callable[[], T]) -> Callable[[], T]:
    """Outside the two context managers above, the function is called every time."""

    @wraps(read)
    def cached() -> T:
        if not ((cache := _cache.get()) and cache.is_active()):
            return read()
        if read not in cache.results:
            cache.results[read] = read()
        return cast(T, cache.results[read])

    return cached


def _caching(is_active: Callable[[], bool]) -> Iterator[None]:
    token = _cache.set(_Cache(is_active))
    try:
        yield
    finally:
        _cache.reset(token)
