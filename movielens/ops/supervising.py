"""Running programs side by side, and starting again those that die. It knows nothing of the site."""

import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

FIRST_PAUSE_SECONDS = 2
LONGEST_PAUSE_SECONDS = 60
GRACE_SECONDS = 5
_POLL_SECONDS = 0.1

logger = logging.getLogger(__name__)


@dataclass
class Program:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    folder: Path
    show: Callable[[str, str, bool], None]
    """Takes the program's name, a line of its output, and whether it has been told to stop."""
    restarts: bool = True

    def run(self, stop: threading.Event) -> None:
        """Until told to stop or, unless it restarts, until it dies."""
        pause: float = 0
        while not stop.wait(pause):
            started = time.monotonic()
            ending = self._run_once(stop)
            if stop.is_set() or not self.restarts:
                return
            was_brief = time.monotonic() - started < LONGEST_PAUSE_SECONDS
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS) if pause and was_brief else FIRST_PAUSE_SECONDS
            logger.error("The %s process %s. It starts again in %g s.", self.name, ending, pause)

    def _run_once(self, stop: threading.Event) -> str:
        try:
            # A group of its own, so that its children can be found once it is dead.
            process = subprocess.Popen(
                self.command,
                env=self.environment,
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            return f"could not start ({error.strerror})"
        relay = threading.Thread(target=self._relay, args=[process, stop], daemon=True)
        relay.start()
        while process.poll() is None and not stop.wait(_POLL_SECONDS):
            pass
        _signal_group(process, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        _signal_group(process, signal.SIGKILL)
        status = process.wait()
        relay.join(GRACE_SECONDS)
        return f"was killed by signal {-status}" if status < 0 else f"stopped with status {status}"

    def _relay(self, process: "subprocess.Popen[str]", stop: threading.Event) -> None:
        assert process.stdout
        with process.stdout:
            for line in process.stdout:
                self.show(self.name, line.rstrip(), stop.is_set())


def supervise(programs: Sequence[Program]) -> bool:
    """Run them until Ctrl-C, SIGTERM or a closed terminal. False if instead one died that doesn't restart."""
    stop = threading.Event()
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, frame: signals.append(number))
    threads = [threading.Thread(target=program.run, args=[stop]) for program in programs]
    for thread in threads:
        thread.start()
    while not signals and all(thread.is_alive() for thread in threads):
        time.sleep(_POLL_SECONDS)
    stop.set()
    for thread in threads:
        thread.join()
    return bool(signals)


def _signal_group(process: "subprocess.Popen[str]", number: int) -> None:
    # macOS refuses a group that holds only dead processes.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
