"""When each kind of trouble was last mailed.

The database holds it for every machine. The home holds it again, for when the database is the trouble:
as the times of empty files, which need no room on a full disk.
"""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings

from movielens.ops.watch import notes
from tagging import clock

_PREFIX = "mailed:"


def folder() -> Path:
    return Path(settings.TAGLENS_HOME, "alarms")


@contextmanager
def locked() -> Iterator[None]:
    """One process of the machine at a time. The lock is on the home itself, so that it needs no new file."""
    home = os.open(settings.TAGLENS_HOME, os.O_RDONLY)
    try:
        fcntl.flock(home, fcntl.LOCK_EX)
        with suppress(OSError):
            folder().mkdir(exist_ok=True)
        yield
    finally:
        os.close(home)


def last_mailed() -> dict[str, datetime]:
    times = [(kind, note.at) for kind, note in notes.read(_PREFIX).items()]
    with suppress(OSError):
        for path in folder().glob("*.mailed"):
            times.append((path.stem, datetime.fromtimestamp(path.stat().st_mtime, UTC)))
    return dict(sorted(times))


def record(kind: str) -> None:
    now, path = clock.now(), folder() / f"{kind}.mailed"
    notes.write(_PREFIX + kind, at=now)
    with suppress(OSError):
        path.touch()
        os.utime(path, (now.timestamp(), now.timestamp()))


def outlives_this_process() -> bool:
    """Whether either place would take a record now."""
    with suppress(OSError), tempfile.TemporaryFile(dir=folder()):
        return True
    return notes.write("written")
