import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from tagging.errors import RefusedError

LOCK_FILE = "up.lock"


@contextmanager
def site_to_itself() -> Iterator[None]:
    """Lock the home folder. `up` holds this lock, and so do commands that must not run on a live site."""
    with (settings.TAGLENS_HOME / LOCK_FILE).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RefusedError(
                f"The site in {settings.TAGLENS_HOME} is running, or being restored or simulated. "
                "Stop it first, or use another TAGLENS_HOME."
            ) from None
        os.set_inheritable(lock.fileno(), True)  # `up` keeps the lock when it execs its supervisor
        yield
