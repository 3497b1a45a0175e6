from contextlib import suppress

from celery import shared_task

from experiments import results
from experiments.lifecycle.services import pause_if_an_arm_is_missing
from experiments.replication import services as replication
from experiments.tasks import log_precision, replicate, update_reports
from movielens.accounts import sweeps
from movielens.common.limits import forget_past_counts
from movielens.dashboard import growth
from movielens.ops import purging
from movielens.ops.backup import nightly as backup
from movielens.ops.monitoring import alerts, heartbeat
from tagging.catalogue import fetching
from tagging.common import jobs
from tagging.errors import RefusedError
from tagging.serving import refresh
from tagging.suggestions import suggesting
from tagging.suggestions.selectors import synopses_wait
from tagging.survey import invitations
from tagging.tags.community import totals
from tagging.tasks import (
    evaluate_rankers,
    fetch_synopses,
    refresh_all,
    send_invitations,
    train_models,
    update_suggestions,
)
from tagging.training import evaluation
from tagging.training import services as training


@shared_task
def back_up() -> None:
    # A refusal, such as a full disk, is recorded in the run and needs no traceback.
    with suppress(RefusedError):
        if backup.needs_retry():
            jobs.run_job(backup.JOB, backup.back_up, night=jobs.tonight())
        else:
            jobs.run_nightly(backup.JOB, backup.back_up)


@shared_task
def purge() -> None:
    jobs.run_nightly(purging.JOB, purging.purge)


NIGHTLY = {
    training.JOB: train_models,
    results.DAILY_JOB: log_precision,
    suggesting.JOB: update_suggestions,
    refresh.NIGHTLY_JOB: refresh_all,
    purging.JOB: purge,
    backup.JOB: back_up,
}


@shared_task
def catch_up() -> None:
    """Start every job that is due or queued. A stopped worker or a lost message thus only delays a job."""
    heartbeat.record()
    if sweeps.sweeps_wait():
        sweeps.finish_sweeps.delay()
    if results.due_studies():
        update_reports.delay()
    for job, task in NIGHTLY.items():
        if jobs.is_due(job) or jobs.is_queued(job):
            task.delay()
    if backup.needs_retry():
        back_up.delay()
    if jobs.is_queued(evaluation.JOB):
        evaluate_rankers.delay()
    if jobs.is_queued(replication.JOB):
        replicate.delay()
    if jobs.is_queued(fetching.JOB):
        fetch_synopses.delay()
    if synopses_wait():
        update_suggestions.delay()
    if invitations.invitations_wait():
        send_invitations.delay()
    # These come last, so that an error in them holds up no job.
    pause_if_an_arm_is_missing()
    fetching.renew_posters()
    forget_past_counts()


@shared_task
def mail_problems() -> None:
    heartbeat.record()
    alerts.mail_problems()


@shared_task
def refresh_growth() -> None:
    growth.read_growth(totals())
