from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Lists of `size`, the last perhaps shorter. Python has this only from 3.12."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
