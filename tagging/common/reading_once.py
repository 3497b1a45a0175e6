"""Reading once what a page or a simulation would read many times."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast

from django.db import connection

T = TypeVar("T")


@dataclass
class _Memory:
    holds: Callable[[], bool]
    answers: dict[object, Any] = field(default_factory=dict)


_memory: ContextVar[_Memory | None] = ContextVar("values_already_read", default=None)


@contextmanager
def as_sole_writer() -> Iterator[None]:
    """Have functions marked `read_once` remember their answer.

    The caller vouches that none of them would answer otherwise meanwhile.
    """
    yield from _remembering(lambda: True)


@contextmanager
def for_one_page() -> Iterator[None]:
    """The same, except in a transaction that the page opens: there, an answer decides what is written."""
    depth = len(connection.atomic_blocks)
    yield from _remembering(lambda: len(connection.atomic_blocks) == depth)


def read_once(read: Callable[[], T]) -> Callable[[], T]:
    @wraps(read)
    def recall() -> T:
        if not ((memory := _memory.get()) and memory.holds()):
            return read()
        if read not in memory.answers:
            memory.answers[read] = read()
        return cast(T, memory.answers[read])

    return recall


def _remembering(holds: Callable[[], bool]) -> Iterator[None]:
    token = _memory.set(_Memory(holds))
    try:
        yield
    finally:
        _memory.reset(token)
