"""The web server, the Celery worker and beat, run together until Ctrl-C is pressed."""

import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import connections

from movielens.ops.supervising import Program, supervise

_ROUTINE = ("[INFO]", "Warm shutdown", "exited with 'signal 15 (SIGTERM)'")
# Celery may replace the children that the stop has ended, and the new ones are killed as it leaves.
_ROUTINE_AT_A_STOP = (*_ROUTINE, "exited with 'signal 9 (SIGKILL)'")


def serve(*, host: str, port: int, url: str, welcome: str) -> bool:
    """Print `welcome` once pages are served. False if the web server stopped unasked."""
    celery = ["celery", "--quiet", "--app=movielens"]
    commands = {
        "web": [
            "gunicorn",
            "movielens.wsgi",
            f"--bind={host}:{port}",
            "--workers=2",
            "--threads=4",
            "--preload",
            "--graceful-timeout=2",
            "--no-control-socket",
            # Its files there are empty, but Python refuses a default folder whose disk is full.
            f"--worker-tmp-dir={settings.TAGLENS_HOME}",
        ],
        "worker": [
            *celery,
            "worker",
            "--concurrency=2",
            "--without-mingle",
            "--without-gossip",
            "--without-heartbeat",
        ],
        "beat": [*celery, "beat"],
    }
    environment = {
        "OMP_NUM_THREADS": "1",
        # Containers often run as root.
        "PYTHONWARNINGS": "ignore:You're running the worker with superuser privileges",
        **os.environ,
        "TAGLENS_URL": url,
        "TAGLENS_HOME": str(settings.TAGLENS_HOME),
        "PYTHONUNBUFFERED": "1",
    }
    folder, show = Path(__file__).parents[2], partial(_show, welcome)
    programs = [
        # Gunicorn replaces its own processes, and stops only if it can't serve at all.
        Program(name, [sys.executable, "-m", *command], environment, folder, show, restarts=name != "web")
        for name, command in commands.items()
    ]
    connections.close_all()
    return supervise(programs)


def _show(welcome: str, name: str, line: str, is_stopping: bool) -> None:
    """Passes on warnings and errors, and leaves out the routine of starting and stopping."""
    routine = _ROUTINE_AT_A_STOP if is_stopping else _ROUTINE
    # The terminal may be closed, or the log's disk full.
    with suppress(OSError, UnicodeEncodeError):
        if "[INFO] Listening at" in line:
            print(welcome, flush=True)
        elif line and not any(text in line for text in routine):
            print(f"{name:<6} | {line}\n", end="", flush=True)
