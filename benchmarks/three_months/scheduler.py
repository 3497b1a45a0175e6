"""The running release's beat scheduler, extended to log in the journal when it has nothing left to send."""

import time
from typing import Any

from celery.utils.imports import symbol_by_name

from benchmarks.three_months.journal import note
from movielens import settings

# Release 0.1.0 has Celery's own.
SiteScheduler = symbol_by_name(getattr(settings, "CELERY_BEAT_SCHEDULER", "celery.beat:PersistentScheduler"))


class Scheduler(SiteScheduler):
    _is_resting = False

    def apply_async(self, entry: Any, *arguments: Any, **options: Any) -> Any:
        self._is_resting = False
        return super().apply_async(entry, *arguments, **options)

    def tick(self, *arguments: Any, **options: Any) -> float:
        ticked_at = time.time()
        delay = super().tick(*arguments, **options)
        if delay > 0 and not self._is_resting:
            self._is_resting = True
            note("rests", ticked_at)
        return delay
