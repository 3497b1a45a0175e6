"""A site that runs as real processes, with a home and a database of its own."""

import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress

import psycopg2
import requests

from tests.needs import ROOT

PATIENCE = 180


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, explain=str):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited in vain. {explain()}"
        time.sleep(0.03)
    return result


def kill(process):
    """With its children, and with no chance to clean up."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def running():
    """Each live process's id, with its parent's."""
    rows = map(
        str.split, subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True).splitlines()
    )
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def run_sql(url, statement):
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        connection.autocommit = True
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else []


class LiveSite:
    """On the suite's PostgreSQL server if it has one, unless `postgres` names another."""

    def __init__(self, home, postgres=None, host="127.0.0.1", **variables):
        self.host, self.code = host, ROOT
        self.home, self.port, self.processes, self.ups = home, free_port(), [], []
        self.url, self.log = f"http://{host}:{self.port}", home / "log"
        self.postgres, self.database = postgres or os.environ.get("TEST_DATABASE_URL"), f"t{uuid.uuid4().hex}"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("TAGLENS_")}
        self.environment = inherited | {
            "DJANGO_SETTINGS_MODULE": "movielens.settings",
            "TAGLENS_HOME": str(home),
            "DATABASE_URL": f"{self.postgres.rpartition('/')[0]}/{self.database}" if self.postgres else "",
            "OMP_NUM_THREADS": "1",
            **variables,
        }

    def __enter__(self):
        self.home.mkdir(exist_ok=True)
        if self.postgres:
            run_sql(self.postgres, f"CREATE DATABASE {self.database}")
        return self

    def __exit__(self, *error):
        for process in self.ups:
            process.terminate()
            process.wait()
        for process in self.processes:
            kill(process)
        if self.postgres:
            run_sql(self.postgres, f"DROP DATABASE {self.database} WITH (FORCE)")

    def run(self, *arguments, status=0):
        command = [sys.executable, "-m", "movielens", *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, cwd=self.code, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def sql(self, statement):
        if self.postgres:
            return run_sql(self.environment["DATABASE_URL"], statement)
        with closing(sqlite3.connect(self.home / "db.sqlite3", timeout=20)) as connection, connection:
            return connection.execute(statement).fetchall()

    def runs(self, job):
        return [
            row[0] for row in self.sql(f"SELECT state FROM tagging_jobrun WHERE job = '{job}' ORDER BY id")
        ]

    def start(self, *module):
        with self.log.open("a") as log:
            command = [sys.executable, "-m", *map(str, module)]
            process = subprocess.Popen(
                command, env=self.environment, cwd=self.code, stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(process)
        return process

    def wait_until(self, condition):
        return wait_until(condition, self.log.read_text)

    def up(self, *arguments):
        process = self.start("movielens", "up", "--host", self.host, "--port", self.port, *arguments)
        self.ups.append(process)
        return self._serving(process)

    def web(self, application="movielens.wsgi"):
        # `requests` does not try again if the server closes an idle connection just as it is used.
        options = ["--workers=2", "--threads=4", "--preload", "--no-control-socket", "--keep-alive=0"]
        return self._serving(self.start("gunicorn", application, f"--bind={self.host}:{self.port}", *options))

    def worker(self, *options):
        return self.start("celery", "--app=movielens", "worker", "--concurrency=1", *options)

    def beat(self):
        return self.start("celery", "--app=movielens", "beat")

    def finish_backlog(self):
        """Wait until one worker, which logs at INFO, has run the waiting tasks and those that they send."""
        for _ in range(2):
            command = [sys.executable, "-m", "celery", "--app=movielens", "call", "celery.accumulate"]
            task = subprocess.check_output(command, env=self.environment, cwd=self.code, text=True).strip()
            self.wait_until(lambda task=task: f"[{task}] succeeded" in self.log.read_text())

    def passwords(self):
        return dict(re.findall(r"username: (\w+) +password: (\w+)", self.log.read_text()))

    def health(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/healthz").json()
        return None

    def _serving(self, process):
        self.wait_until(lambda: process.poll() is not None or self.health())
        assert process.poll() is None, self.log.read_text()
        return process
