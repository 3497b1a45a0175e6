from contextlib import suppress

from celery import shared_task

from tagging.services import jobs, refresh, training


@shared_task
def train_models() -> None:
    """Serves a request of staff if one waits, and tonight's run if it is still due."""
    jobs.run_queued(training.JOB, training.train_rankers)
    jobs.run_nightly(training.JOB, training.train_rankers)


@shared_task
def refresh_features() -> None:
    with suppress(jobs.JobBusyError):
        refresh.refresh_if_stale()
