from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

T = TypeVar("T")


class Bars(Progress):
    """Progress bars on standard error, one for each step."""

    def __init__(self, shown: bool) -> None:
        label = TextColumn("{task.description}", markup=False)
        super().__init__(
            *(label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()),
            console=Console(stderr=True, quiet=not shown),
            disable=not shown,
            redirect_stdout=False,
            refresh_per_second=4,
        )

    def over(self, items: Iterable[T], label: str, total: int) -> Iterator[T]:
        with self.step(label) as report:
            for done, item in enumerate(items):
                if not done % 2_000:
                    report(done, total)
                yield item

    @contextmanager
    def step(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """Gives a function that takes how much is done, and of how much."""
        task = self.add_task(label, total=None)
        yield lambda done, total: self.update(task, completed=done, total=total or None)
        self.update(task, completed=1, total=1)
