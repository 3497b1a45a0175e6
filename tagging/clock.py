"""The time that services stamp on events. A simulation moves it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime

from django.utils import timezone

_simulated: ContextVar[datetime | None] = ContextVar("simulated_time", default=None)


def now() -> datetime:
    return _simulated.get() or timezone.now()


@contextmanager
def at(instant: datetime) -> Iterator[None]:
    token = _simulated.set(instant)
    try:
        yield
    finally:
        _simulated.reset(token)
