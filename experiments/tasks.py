from contextlib import suppress

from celery import shared_task

from experiments import results
from experiments.replication import services as replication
from tagging.common import jobs
from tagging.errors import RefusedError


@shared_task
def log_precision() -> None:
    jobs.run_nightly(results.DAILY_JOB, results.log_precision)


@shared_task
def update_reports() -> None:
    if results.due_studies():
        with suppress(jobs.JobBusyError):
            jobs.run_job(results.REPORTS_JOB, results.update_reports)


@shared_task
def replicate() -> None:
    with suppress(RefusedError):  # it is recorded in the run
        jobs.run_queued(replication.JOB, replication.replicate_as_job)
