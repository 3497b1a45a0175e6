from celery import shared_task

from experiments.services import daily, lifecycle, summaries
from tagging.services import jobs


@shared_task
def log_precision() -> None:
    jobs.run_nightly(daily.JOB, daily.log_precision)
    lifecycle.finish_due_experiments()


@shared_task
def refresh_summaries() -> None:
    summaries.refresh_summaries()
