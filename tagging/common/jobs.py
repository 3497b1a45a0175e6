"""Background jobs. Each run has a `JobRun` row, which is its record and the lock against a second run."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import date, datetime, timedelta
from typing import Any

from celery import Task
from django.conf import settings
from django.contrib.auth.models import User
from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from tagging import clock
from tagging.common.outages import best_effort, explain_outage
from tagging.common.site import audit, lock_site
from tagging.errors import RefusedError
from tagging.models import JobRun

HEARTBEAT = timedelta(seconds=10)
PRESUMED_DEAD = timedelta(seconds=90)
NIGHTLY_TRIES = 3
RETRY_SECONDS = 1
STOPPED = "Its worker stopped before it finished."

Work = Callable[[JobRun], Any]
logger = logging.getLogger(__name__)
# The ids of the enclosing runs. There can be several, as when training runs a refresh.
_runs: ContextVar[tuple[int, ...]] = ContextVar("job_runs", default=())


class JobBusyError(RefusedError):
    pass


class RunKilledError(RefusedError):
    def __init__(self) -> None:
        super().__init__(
            "Staff stopped this run, or it stopped responding and was marked as killed. Start it again."
        )


def run_job(job: str, work: Work, *, night: date | None = None, queued: JobRun | None = None) -> JobRun:
    """Do the work under the job's lock, and keep what it returns as the run's result."""
    run = _start(job, night, queued)
    outer = _runs.set((*_runs.get(), run.pk))
    try:
        with _heartbeat(run):
            run.result = work(run)
    except BaseException as error:
        _finish(run, *_ending(error))
        raise
    finally:
        _runs.reset(outer)
    run.progress = 1
    if not _finish(run, JobRun.State.DONE, ""):
        raise RunKilledError
    return run


def run_when_free(job: str, work: Work) -> JobRun:
    """Wait for any run that is under way, and then do the work as `run_job` does."""
    while True:
        with suppress(JobBusyError):
            return run_job(job, work)
        time.sleep(RETRY_SECONDS)


@contextmanager
def storing() -> Iterator[None]:
    """A transaction for a job's writes, which holds the site's lock.

    It rolls back if the run was marked as killed, because a later run may have taken over the job.
    """
    with transaction.atomic():
        lock_site()
        yield
        if (runs := _runs.get()) and _running(*runs).update(alive_at=timezone.now()) < len(runs):
            raise RunKilledError


def run_nightly(job: str, work: Work) -> JobRun | None:
    """Run the job unless tonight's run is done or under way, so a second delivery is harmless."""
    with suppress(JobBusyError, RunKilledError):
        return run_job(job, work, night=tonight()) if is_due(job) else None
    return None


@transaction.atomic
def queue_job(job: str, options: dict[str, Any] | None = None) -> JobRun:
    """Request a run. The request is stored in the database, so it is not lost if the broker is down."""
    lock_site()  # otherwise a double click would queue two
    reap_killed_runs()
    if JobRun.objects.filter(job=job, state__in=[JobRun.State.QUEUED, JobRun.State.RUNNING]).exists():
        raise JobBusyError(f"The {job} job is already waiting or running.")
    return JobRun.objects.create(
        job=job,
        state=JobRun.State.QUEUED,
        options=options or {},
        started_at=clock.now(),
        alive_at=timezone.now(),
    )


@transaction.atomic
def cancel_run(*, run: JobRun, actor: User | None) -> None:
    """Cancel a request that no worker has started."""
    waiting = JobRun.objects.filter(pk=run.pk, state=JobRun.State.QUEUED)
    if waiting.update(state=JobRun.State.CANCELLED, message="It never started.", finished_at=clock.now()):
        audit(actor=actor, subject=f"job:{run.job}", action=f"Cancelled a request for the {run.job} job")
    elif not JobRun.objects.filter(pk=run.pk, state=JobRun.State.CANCELLED).exists():
        raise RefusedError("A worker has already taken it up, so it can't be cancelled.")


def wake_worker(task: "Task[[], None]") -> None:
    """Send the task once the transaction commits. If the broker is down, the catch-up job sends it later."""
    transaction.on_commit(lambda: task.apply_async(retry=False), robust=True)


def run_queued(job: str, work: Work) -> JobRun | None:
    queued = JobRun.objects.filter(job=job, state=JobRun.State.QUEUED).order_by("pk").first()
    with suppress(JobBusyError):
        return run_job(job, work, queued=queued) if queued else None
    return None


def report_progress(run: JobRun, fraction: float, message: str) -> None:
    _running(run.pk).update(progress=fraction, message=message)


@transaction.atomic
def stop_job(*, job: str, actor: User | None) -> None:
    """Cancel the job's queued or running run, which then stores nothing more. For jobs that can resume."""
    lock_site()
    under_way = JobRun.objects.filter(job=job, state__in=[JobRun.State.QUEUED, JobRun.State.RUNNING])
    if under_way.update(state=JobRun.State.CANCELLED, message="Staff stopped it.", finished_at=clock.now()):
        audit(actor=actor, subject=f"job:{job}", action=f"Stopped the {job} job")


def check_still_running(run: JobRun) -> None:
    if not _running(run.pk).exists():
        raise RunKilledError


def night_of(instant: datetime) -> date:
    """The date on which the nightly jobs were last due before this instant."""
    return (instant - timedelta(hours=settings.TAGLENS_NIGHTLY_HOUR)).date()


def tonight() -> date:
    return night_of(clock.now())


def is_due(job: str) -> bool:
    reap_killed_runs()
    states = list(JobRun.objects.filter(job=job, night=tonight()).values_list("state", flat=True))
    return len(states) < NIGHTLY_TRIES and not {JobRun.State.DONE, JobRun.State.RUNNING} & set(states)


def is_queued(job: str) -> bool:
    return JobRun.objects.filter(job=job, state=JobRun.State.QUEUED).exists()


def runs_of(job: str) -> QuerySet[JobRun]:
    return JobRun.objects.filter(job=job).defer("result").order_by("-pk")


def reap_killed_runs() -> None:
    silent = JobRun.objects.filter(state=JobRun.State.RUNNING, alive_at__lt=timezone.now() - PRESUMED_DEAD)
    if silent.exists():
        with best_effort(), transaction.atomic():
            lock_site()
            silent.update(state=JobRun.State.KILLED, message=STOPPED)


def _running(*ids: int) -> QuerySet[JobRun]:
    return JobRun.objects.filter(pk__in=ids, state=JobRun.State.RUNNING)


def _start(job: str, night: date | None, queued: JobRun | None) -> JobRun:
    reap_killed_runs()
    busy = JobBusyError(f"The {job} job is already running. Try again when it has finished.")
    fields = {"state": JobRun.State.RUNNING, "started_at": clock.now(), "alive_at": timezone.now()}
    try:
        with transaction.atomic():
            if queued is None:
                return JobRun.objects.create(job=job, night=night, **fields)
            if not JobRun.objects.filter(pk=queued.pk, state=JobRun.State.QUEUED).update(**fields):
                raise busy
    except IntegrityError:
        raise busy from None
    queued.refresh_from_db()
    return queued


def _ending(error: BaseException) -> tuple[str, str]:
    """The state and message of a run that this error ended."""
    if not isinstance(error, Exception):
        return JobRun.State.KILLED, STOPPED
    if isinstance(error, RefusedError):
        return JobRun.State.FAILED, str(error)
    if outage := explain_outage(error):
        return JobRun.State.FAILED, outage
    detail = ": ".join(filter(None, [type(error).__name__, str(error)]))
    return JobRun.State.FAILED, f"It met an unexpected error ({detail})."


def _finish(run: JobRun, state: str, message: str) -> bool:
    """Record the end of the run. Return False, and change nothing, if it was marked as killed."""
    run.state, run.message, run.finished_at = state, message, clock.now()
    fields = ("state", "message", "finished_at", "progress", "result")
    return bool(_running(run.pk).update(**{name: getattr(run, name) for name in fields}))


@contextmanager
def _heartbeat(run: JobRun) -> Iterator[None]:
    """Renew `alive_at` during the run. No broker reports a killed task, so a stale value is the only sign."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT.total_seconds()):
            try:
                _running(run.pk).update(alive_at=timezone.now())
            except DatabaseError:
                logger.warning("Could not record that %s is alive", run)
            finally:
                connection.close()

    # In a simulation's transaction no other connection sees the run, and SQLite would refuse the write.
    if not connection.in_atomic_block:
        threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
