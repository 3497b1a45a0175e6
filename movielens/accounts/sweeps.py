"""The job that follows a deleted account, a suspension and its undoing through the member's events."""

import logging
import time
from contextlib import suppress

from celery import shared_task
from django.db import OperationalError, connection

from experiments import results
from tagging.common import jobs
from tagging.models import JobRun, Sweep
from tagging.moderation.sweeps import sweep_events

JOB = "sweep"
BATCH = 300
# SQLite has no queue: a writer who waits looks again every tenth of a second at most.
PAUSE_SECONDS = 0.11

logger = logging.getLogger(__name__)


def start_sweep(member_id: int) -> bool:
    """Do one batch's worth now, and leave the rest to the worker. True if nothing is left."""
    left = BATCH
    try:
        while left > 0:
            if not (moved := sweep_batch(member_id, left)):
                return True
            left -= moved
    except OperationalError as error:
        # The act itself is stored, so its page must not say that it failed.
        logger.warning("Left the sweep of member %s to the worker: %s", member_id, error)
    jobs.wake_worker(finish_sweeps)
    return False


def sweeps_wait() -> bool:
    return Sweep.objects.exists()


@shared_task
def finish_sweeps() -> None:
    with suppress(jobs.JobBusyError, jobs.RunKilledError):
        # A message that came as the run ended found the job busy.
        while sweeps_wait():
            jobs.run_job(JOB, _sweep_all)


def sweep_batch(member_id: int, limit: int) -> int:
    """One short transaction. Gives the number of events that it moved, which is 0 once all is done."""
    with jobs.storing():
        if not (sweep := Sweep.objects.filter(member=member_id).first()):
            return 0
        moved = sweep_events(sweep, limit=limit)
        if not moved and sweep.erases == Sweep.Erases.EVERYTHING:
            moved = results.remove_credited_thumbs(member=sweep.member, limit=limit)
        if not moved:
            sweep.delete()
        return moved


def _sweep_all(run: JobRun) -> int:
    """Members take turns, so that a small account does not wait for a large one."""
    moved = 0
    while waiting := list(Sweep.objects.values_list("member", flat=True)):
        for member_id in waiting:
            if connection.vendor == "sqlite":
                time.sleep(PAUSE_SECONDS)
            moved += sweep_batch(member_id, BATCH)
    return moved
