"""A sweep erases, withdraws or restores a member's events in batches, after a deletion or a suspension."""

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
# A waiting SQLite writer retries every 0.1 s, so a slightly longer pause lets it in.
PAUSE_SECONDS = 0.11

logger = logging.getLogger(__name__)


def start_sweep(member_id: int) -> bool:
    """Do one batch's worth now, and leave the rest to the worker. True if nothing is left."""
    left = BATCH
    try:
        while left > 0:
            if not (work := sweep_batch(member_id, left)):
                return True
            left -= work
    except OperationalError as error:
        # The deletion or suspension is committed, so its page must not report a failure.
        logger.warning("Left the sweep of member %s to the worker: %s", member_id, error)
    jobs.wake_worker(finish_sweeps)
    return False


def sweeps_wait() -> bool:
    return Sweep.objects.exists()


@shared_task
def finish_sweeps() -> None:
    with suppress(jobs.JobBusyError, jobs.RunKilledError):
        # A sweep requested just as the run ended would otherwise be missed.
        while sweeps_wait():
            jobs.run_job(JOB, _sweep_all)


def sweep_batch(member_id: int, limit: int) -> int:
    """Run one short transaction. Return the work done, as `sweep_events` counts it, or 0 when finished."""
    with jobs.storing():
        if not (sweep := Sweep.objects.filter(member=member_id).first()):
            return 0
        work = sweep_events(sweep, limit=limit)
        if not work and sweep.erases == Sweep.Erases.EVERYTHING:
            work = results.remove_credited_thumbs(member=sweep.member, limit=limit)
        if not work:
            sweep.delete()
        return work


def _sweep_all(run: JobRun) -> None:
    """Members take turns, so that a small account does not wait for a large one."""
    while waiting := list(Sweep.objects.values_list("member", flat=True)):
        for member_id in waiting:
            if connection.vendor == "sqlite":
                time.sleep(PAUSE_SECONDS)
            sweep_batch(member_id, BATCH)
