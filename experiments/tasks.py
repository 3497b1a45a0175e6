from contextlib import suppress

from celery import shared_task

from experiments import results
from tagging.common import jobs


@shared_task
def log_precision() -> None:
    jobs.run_nightly(results.DAILY_JOB, results.log_precision)


@shared_task
def update_reports() -> None:
    if results.due_studies():
        with suppress(jobs.JobBusyError):
            jobs.run_job(results.REPORTS_JOB, results.update_reports)
