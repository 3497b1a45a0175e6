from contextlib import suppress

from celery import shared_task

from tagging.errors import RefusedError
from tagging.services import evaluation, invitations, jobs, refresh, training


@shared_task
def train_models() -> None:
    """Serves a request of staff if one waits, and tonight's run if it is still due."""
    # A refusal is an answer, which the run keeps for the dashboard.
    with suppress(RefusedError):
        jobs.run_queued(training.JOB, training.train_rankers)
    jobs.run_nightly(training.JOB, training.train_rankers)


@shared_task
def refresh_features() -> None:
    with suppress(jobs.JobBusyError):
        refresh.refresh_if_stale()


@shared_task
def evaluate_rankers() -> None:
    with suppress(RefusedError):
        jobs.run_queued(evaluation.JOB, evaluation.evaluate_as_job)


@shared_task
def send_invitations() -> None:
    invitations.send_invitations()
