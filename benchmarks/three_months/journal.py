"""A file in which beat and the workers log what they do, so that the clock jumps only when they are idle."""

from datetime import datetime
from pathlib import Path

from celery import signals
from django.conf import settings


def note(event: str, subject: object) -> None:
    with (settings.TAGLENS_HOME / "journal").open("a") as file:
        file.write(f"{event} {subject}\n")


def note_tasks() -> None:
    receivers = {
        signals.after_task_publish: lambda headers, **_: note("sent", headers["id"]),
        signals.task_prerun: lambda task_id, **_: note("begun", task_id),
        signals.task_postrun: lambda task_id, **_: note("ended", task_id),
        signals.task_revoked: lambda request, **_: note("ended", request.id),
    }
    for signal, receiver in receivers.items():
        signal.connect(receiver, weak=False)


class Journal:
    def __init__(self, home: Path):
        self._path, self._bytes_read = home / "journal", 0
        self._path.touch()
        self._beat_rested_at = 0.0
        self._seen: set[str] = set()
        self._over: set[str] = set()

    def beat_has_reached(self, instant: datetime) -> bool:
        self._read_new_lines()
        return self._beat_rested_at >= instant.timestamp()

    def worker_is_idle(self) -> bool:
        self._read_new_lines()
        return self._seen <= self._over

    def forget_pending_tasks(self) -> None:
        """Stop waiting for the tasks sent so far, because a killed worker or broker may have lost them."""
        self._read_new_lines()
        self._over |= self._seen

    def _read_new_lines(self) -> None:
        with self._path.open("rb") as file:
            file.seek(self._bytes_read)
            whole_lines, newline, _ = file.read().rpartition(b"\n")
        self._bytes_read += len(whole_lines + newline)
        for line in whole_lines.decode().splitlines():
            match line.split():
                case "rests", timestamp:
                    self._beat_rested_at = float(timestamp)
                case "sent", task_id:
                    self._seen.add(task_id)
                case "begun", task_id:
                    self._seen.add(task_id)
                    self._over.discard(task_id)
                case "ended", task_id:
                    self._over.add(task_id)
