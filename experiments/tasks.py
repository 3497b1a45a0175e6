from celery import shared_task

from experiments import results
from tagging.common import jobs


@shared_task
def log_precision() -> None:
    jobs.run_nightly(results.DAILY_JOB, results.log_precision)


@shared_task
def refresh_summaries() -> None:
    results.refresh_summaries()
