from contextlib import suppress

from celery import shared_task

from tagging.catalogue import fetching
from tagging.common import jobs
from tagging.errors import RefusedError
from tagging.serving import refresh
from tagging.suggestions import suggesting
from tagging.suggestions.selectors import synopses_wait
from tagging.survey import invitations
from tagging.training import evaluation
from tagging.training import services as training


@shared_task
def train_models() -> None:
    """Run the training that staff requested, if any, and then tonight's if it is still due."""
    # A refusal is recorded in the run and needs no traceback.
    with suppress(RefusedError):
        jobs.run_queued(training.JOB, training.train_rankers)
    jobs.run_nightly(training.JOB, training.train_rankers)


@shared_task
def update_suggestions() -> None:
    """Train if staff requested it or tonight's run is due, and then read any new or edited synopses."""
    with suppress(RefusedError):
        jobs.run_queued(suggesting.JOB, suggesting.train_suggester)
        jobs.run_nightly(suggesting.JOB, suggesting.train_suggester)
        if synopses_wait():
            jobs.run_job(suggesting.JOB, suggesting.read_synopses)


@shared_task
def fetch_synopses() -> None:
    with suppress(RefusedError):
        fetching.fetch_queued()
    if jobs.is_queued(suggesting.JOB):
        jobs.wake_worker(update_suggestions)


@shared_task
def refresh_features() -> None:
    with suppress(jobs.JobBusyError, jobs.RunKilledError):
        refresh.refresh_if_stale()


@shared_task
def refresh_all() -> None:
    jobs.run_nightly(refresh.NIGHTLY_JOB, lambda run: refresh.refresh_features())


@shared_task
def evaluate_rankers() -> None:
    with suppress(RefusedError):
        jobs.run_queued(evaluation.JOB, evaluation.evaluate_as_job)


@shared_task
def send_invitations() -> None:
    invitations.send_invitations()
