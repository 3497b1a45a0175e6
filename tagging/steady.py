"""Reading once what would be read many times. Only a site's sole writer, a simulation, knows that is safe."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

T = TypeVar("T")

_known: ContextVar[dict[object, Any] | None] = ContextVar("steady_values", default=None)


@contextmanager
def steady_site() -> Iterator[None]:
    """The caller vouches that nothing marked `once_while_steady` changes between two readings of it."""
    token = _known.set({})
    try:
        yield
    finally:
        _known.reset(token)


def once_while_steady(read: Callable[[], T]) -> Callable[[], T]:
    @wraps(read)
    def recall() -> T:
        if (known := _known.get()) is None:
            return read()
        if read not in known:
            known[read] = read()
        return cast(T, known[read])

    return recall
