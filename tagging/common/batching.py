from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Like `itertools.batched`, which needs Python 3.12, but it yields lists."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
