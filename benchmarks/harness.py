"""What the benchmarks of a whole site share: opening it, serving it, and being one of its members."""

import http.client
import json
import os
import platform
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from urllib.parse import urlencode

import django

HERE = Path(__file__).resolve().parent

# Beside a site that speed/build_site.py made. It holds the site's DATABASE_URL, which is empty for SQLite.
MARK = "benchmark-site"
HOST = "127.0.0.1"
_CSRF = "b" * 32


def environment(home):
    if not Path(home, MARK).exists():
        sys.exit(f"speed/build_site.py did not make {home}. Benchmarks write, so they run on no other site.")
    unlimited = {f"TAGLENS_{act}_PER_HOUR": "100000000" for act in ("THUMBS", "TAGS")}
    return {
        "TAGLENS_HOME": str(Path(home).resolve()),
        "DATABASE_URL": Path(home, MARK).read_text(),
        "DJANGO_SETTINGS_MODULE": "movielens.settings",
        "OMP_NUM_THREADS": "1",
        "TAGLENS_HOST_REQUESTS_PER_MINUTE": "100000000",
        **unlimited,
    }


def open_site(home):
    os.environ |= environment(home)
    django.setup()


def describe():
    from django.db import connection

    version = ".".join(map(str, connection.get_database_version()))
    return f"{connection.display_name} {version}, Python {platform.python_version()}, {os.cpu_count()} cores"


@contextmanager
def served(home, port, application="movielens.wsgi", threads=4, checkout=None):
    """Gunicorn, by default with the workers and threads of `taglens up`. Another checkout needs a .venv."""
    python = checkout / ".venv/bin/python" if checkout else sys.executable
    checkout = checkout or HERE.parent
    with socket.create_server((HOST, port)) as listener:
        # A client that connects while gunicorn starts would otherwise wait 40 ms for every answer.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        options = [
            "--workers=2",
            f"--threads={threads}",
            "--preload",
            "--no-control-socket",
            "--keep-alive=600",
        ]
        options += [f"--bind=fd://{listener.fileno()}", f"--pythonpath={checkout},{HERE / 'speed'}"]
        server = subprocess.Popen(
            [
                python,
                "-m",
                "gunicorn",
                application,
                "--log-level=warning",
                "--graceful-timeout=2",
                *options,
            ],
            env=os.environ | environment(home),
            cwd=checkout,
            pass_fds=[listener.fileno()],
        )
    try:
        yield
    finally:
        server.terminate()
        server.wait()


def sign_in(member):
    """The key of a new session. A simulated member gets a login first, with no password."""
    from django.contrib.auth.models import User
    from django.test import Client

    if not member.user:
        member.user = User.objects.create_user(f"simulated{member.pk}")
        member.save()
    client = Client()
    client.force_login(member.user)
    return client.session.session_key


class Browser:
    """One kept-alive connection. Each request gives its milliseconds and its page, or raises."""

    def __init__(self, port, session=None):
        self.connection = http.client.HTTPConnection(HOST, port, timeout=120)
        self.session = session

    def get(self, path):
        return self._send("GET", path, None, {})

    def post(self, path, **fields):
        as_the_script_does = {
            "Content-Type": "application/x-www-form-urlencoded",
            "X-CSRFToken": _CSRF,
            "X-Requested-With": "fetch",
        }
        return self._send("POST", path, urlencode(fields).encode(), as_the_script_does)

    def post_as_host(self, path, key, body):
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
        return self._send("POST", path, json.dumps(body).encode(), headers)

    def _send(self, method, path, body, headers):
        cookie = {"Cookie": f"sessionid={self.session}; csrftoken={_CSRF}"}
        start = time.perf_counter()
        self.connection.request(method, path, body, cookie | headers)
        response = self.connection.getresponse()
        page = response.read()
        milliseconds = 1000 * (time.perf_counter() - start)
        self.last_headers = response.headers
        if response.status != 200:
            raise http.client.HTTPException(f"{method} {path} gave {response.status}: {page[:200]}")
        return milliseconds, page.decode()


def print_table(header, rows):
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
