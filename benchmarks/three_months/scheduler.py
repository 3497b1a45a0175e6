"""Beat's scheduler in a rehearsal: that of the release which runs, writing in the journal."""

import sys
import time
from typing import Any

from celery.utils.imports import symbol_by_name
from django.db import connection

from benchmarks.three_months.journal import note
from movielens import settings

# Release 0.1.0 has Celery's own.
SiteScheduler = symbol_by_name(getattr(settings, "CELERY_BEAT_SCHEDULER", "celery.beat:PersistentScheduler"))
LEAST_SECONDS_OF_A_JUMP = 60


class Scheduler(SiteScheduler):
    _is_resting = False
    _ticked_at = 0.0

    def apply_async(self, entry: Any, *arguments: Any, **options: Any) -> Any:
        self._is_resting = False
        if sent := super().apply_async(entry, *arguments, **options):
            note("scheduled", entry.task)
        return sent

    def tick(self, *arguments: Any, **options: Any) -> float:
        before, self._ticked_at = self._ticked_at, time.time()
        if self._ticked_at - before > LEAST_SECONDS_OF_A_JUMP:
            _make_up_the_pulse()
        delay = super().tick(*arguments, **options)
        if delay > 0 and not self._is_resting:
            self._is_resting = True
            note("rests", self._ticked_at)
        return delay


def _make_up_the_pulse() -> None:
    """Beat's signs of life are timed by real sleeps, so a jump skips them. Release 0.1.0 gives none."""
    if heartbeat := sys.modules.get("movielens.ops.watch.heartbeat"):
        heartbeat.note_alive(heartbeat.BEAT)
        connection.close()
