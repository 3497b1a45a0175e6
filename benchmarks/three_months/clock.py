"""One clock for every process of the site. It ticks as the real one does, and jumps when told to."""

import ctypes
import mmap
from datetime import UTC, datetime, timedelta
from pathlib import Path
from time import time_ns

import time_machine


class SharedClock:
    def __init__(self, home: Path):
        with (home / "clock").open("a+b") as file:
            file.truncate(ctypes.sizeof(ctypes.c_int64))
            self._nanoseconds_ahead = ctypes.c_int64.from_buffer(mmap.mmap(file.fileno(), 0))

    def now(self) -> datetime:
        return datetime.fromtimestamp((time_ns() + self._nanoseconds_ahead.value) / 1e9, UTC)

    def advance(self, step: timedelta) -> None:
        self._nanoseconds_ahead.value += round(step.total_seconds() * 1e9)

    def jump_to(self, instant: datetime) -> None:
        self.advance(instant - self.now())

    def install(self) -> None:
        """Make this process read the time from this clock. Timeouts and sleeps stay real."""
        real_time_ns = time_machine.escape_hatch.time.time_ns
        time_machine.travel(0).start().time_ns = lambda: real_time_ns() + self._nanoseconds_ahead.value
