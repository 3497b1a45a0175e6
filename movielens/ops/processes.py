"""The processes of `taglens up`. On a server, the units in deploy/systemd run the same commands."""

import json
import os
import sys
from pathlib import Path
from typing import Any, NoReturn

from django.conf import settings
from django.db import connections

from movielens.ops import supervisor
from movielens.ops.monitoring import heartbeat


def programs(host: str, port: int) -> list[dict[str, Any]]:
    python = [sys.executable, "-m"]
    celery = [*python, "celery", "--quiet", "--app=movielens"]
    web = [
        *python,
        "gunicorn",
        "movielens.wsgi",
        f"--bind={host}:{port}",
        "--workers=2",
        "--threads=4",
        "--preload",
        "--graceful-timeout=2",
        "--log-level=warning",
        "--no-control-socket",
        # Its files there are empty, but Python refuses a default folder whose disk is full.
        f"--worker-tmp-dir={settings.TAGLENS_HOME}",
    ]
    worker = [
        *celery,
        "worker",
        "--concurrency=2",
        "--without-mingle",
        "--without-gossip",
        "--without-heartbeat",
    ]
    return [
        {"name": "web", "command": web},
        {"name": "worker", "command": worker},
        {"name": "beat", "command": [*celery, "beat"]},
        # The worker mails problems too, but it can't report its own death.
        {
            "name": "mail-problems",
            "command": [*python, "movielens", "mail_problems"],
            "every": heartbeat.timeout().total_seconds(),
        },
    ]


def serve(*, host: str, port: int, url: str, welcome: str) -> NoReturn:
    """Replace this process with the supervisor, which frees the memory that migrating and loading took."""
    environment = {
        "OMP_NUM_THREADS": "1",
        # Containers often run as root.
        "PYTHONWARNINGS": "ignore:You're running the worker with superuser privileges",
        **os.environ,
        "TAGLENS_URL": url,
        "TAGLENS_HOME": str(settings.TAGLENS_HOME),
        "CELERY_SKIP_CHECKS": "1",  # `up` has run them, and they import every view
    }
    plan = json.dumps({"programs": programs(host, port), "address": [host, port], "welcome": welcome})
    connections.close_all()
    sys.stdout.flush()
    # `python -m` imports from the current folder, where the user may have a folder named "movielens".
    os.chdir(Path(__file__).parents[2])
    os.execve(sys.executable, [sys.executable, "-I", supervisor.__file__, plan], environment)
