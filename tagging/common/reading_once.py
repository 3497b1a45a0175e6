"""A short-lived cache for values that a page or a simulation reads many times, such as the site."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

from django.db import connection

T = TypeVar("T")

# The results so far, and the deepest nesting of transactions in which they may be used.
_cache: ContextVar[tuple[dict[object, Any], float]] = ContextVar("values_already_read")


@contextmanager
def cached_reads(*, in_transactions: bool = False) -> Iterator[None]:
    """Cache the results of `read_once` functions.

    A transaction that the block opens reads afresh, since a write may depend on the value. Pass
    `in_transactions` only where nobody else writes.
    """
    token = _cache.set(({}, float("inf") if in_transactions else len(connection.atomic_blocks)))
    try:
        yield
    finally:
        _cache.reset(token)


def read_once(read: Callable[[], T]) -> Callable[[], T]:
    """Outside `cached_reads`, the function is called every time."""

    @wraps(read)
    def cached() -> T:
        results, max_depth = _cache.get(({}, -1))
        if len(connection.atomic_blocks) > max_depth:
            return read()
        if read not in results:
            results[read] = read()
        result: T = results[read]
        return result

    return cached
