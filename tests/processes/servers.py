"""Servers of a test's own, which it may stop and start."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.live import free_port, kill, wait_until
from tests.needs import program


class Redis:
    def __init__(self):
        self.program, self.port = program("redis-server"), free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
        wait_until(self._listens)

    def stop(self):
        kill(self.process)

    def _listens(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0


class Postgres:
    def __init__(self):
        self.bin = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).parent
        self.folder, self.port = tempfile.mkdtemp(prefix="taglens-postgres-"), free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        # It refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--auth=trust", "--encoding=UTF8", "--username=postgres", "--no-sync")

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c fsync=off"
        self._run("pg_ctl", "--log=log", "--wait", f"--options={options}", "start")

    def crash(self):
        self._run("pg_ctl", "--mode=immediate", "stop")

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)

    def _run(self, name, *arguments):
        command = [self.bin / name, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, stdout=subprocess.DEVNULL, check=True)
