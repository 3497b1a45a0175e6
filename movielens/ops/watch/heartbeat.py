"""When the worker and beat were last heard from."""

import threading
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection
from django.utils import timezone

from movielens.ops.watch import notes

WORKER, BEAT = "worker", "beat"
PULSE = timedelta(seconds=20)
_PREFIX = "heard:"


@dataclass(frozen=True)
class Silence:
    process: str
    since: datetime | None


def note_alive(process: str) -> None:
    notes.write(_PREFIX + process)


def start_pulse(process: str) -> threading.Event:
    """Note that it is alive, now and again and again, until the event is set."""
    finished = threading.Event()

    def pulse() -> None:
        while True:
            note_alive(process)
            connection.close()
            if finished.wait(PULSE.total_seconds()):
                return

    threading.Thread(target=pulse, daemon=True).start()
    return finished


def silence() -> Silence | None:
    """Beat comes first: without it, a sound worker has nothing to do and is silent too."""
    heard = {process: note.at for process, note in notes.read(_PREFIX).items()}
    # Two missed ticks, and time for the third to arrive.
    too_old = timezone.now() - timedelta(seconds=2 * settings.TAGLENS_JOB_SECONDS) - 3 * PULSE
    silent = (each for each in (BEAT, WORKER) if each not in heard or heard[each] < too_old)
    return next((Silence(process, heard.get(process)) for process in silent), None)
