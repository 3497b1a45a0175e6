"""Runs the processes of `taglens up`, and restarts those that exit.

This is a script that imports only the standard library, so it takes little memory.
Its one argument is JSON, written by `processes.serve`.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

RESTART_SECONDS = 5
GRACE_SECONDS = 5


@dataclass
class Program:
    name: str
    command: list[str]
    every: float = 0  # seconds between runs, for a command that is meant to exit
    process: subprocess.Popen[bytes] | None = None
    exited_at: float = float("-inf")

    def keep_running(self) -> None:
        if self.process and self.process.poll() is not None:
            kill_with_children(self.process)
            if not self.every:
                say(f"The {self.name} process exited with status {self.process.returncode}. It will restart.")
            self.process, self.exited_at = None, time.monotonic()
        if not self.process and time.monotonic() - self.exited_at > (self.every or RESTART_SECONDS):
            # Logs go to standard error. A session of its own lets us kill its children too.
            self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, start_new_session=True)


def supervise(programs: list[Program], address: tuple[str, int], welcome: str) -> None:
    """Run until Ctrl-C, SIGTERM or a closed terminal. `welcome` is printed once the address answers."""
    signals = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        is_under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not is_under_nohup:
            signal.signal(number, lambda number, frame: signals.append(number))
    for program in programs:
        if program.every:
            program.exited_at = time.monotonic()  # the others need time to start
    try:
        while not signals:
            for program in programs:
                program.keep_running()
            if welcome and is_listening(address):
                say(welcome)
                welcome = ""
            time.sleep(0.2)
    finally:
        stop(programs)
    say("Stopped. All data is kept.")


def stop(programs: list[Program]) -> None:
    """Gunicorn and Celery stop their own children, after letting them finish their work."""
    processes = [program.process for program in programs if program.process]
    for process in processes:
        process.terminate()
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        kill_with_children(process)


def kill_with_children(process: subprocess.Popen[bytes]) -> None:
    # macOS raises PermissionError for a group of dead processes.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def is_listening(address: tuple[str, int]) -> bool:
    with socket.socket() as client:
        return client.connect_ex(address) == 0


def say(line: str) -> None:
    with suppress(OSError):  # the terminal may be closed, or the log's disk full
        os.write(sys.stdout.fileno(), os.fsencode(f"{line}\n"))


if __name__ == "__main__":
    plan = json.loads(sys.argv[1])
    supervise([Program(**program) for program in plan["programs"]], tuple(plan["address"]), plan["welcome"])
