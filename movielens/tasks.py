from celery import shared_task
from experiments.services.lifecycle import finish_due_experiments
from experiments.tasks import log_precision

from experiments.services import daily
from tagging.services import jobs, training
from tagging.tasks import train_models

NIGHTLY = {training.JOB: train_models, daily.JOB: log_precision}


@shared_task
def catch_up() -> None:
    """Jobs find their work in the database, so a stopped worker or a lost message only delays them."""
    finish_due_experiments()
    for job, task in NIGHTLY.items():
        if jobs.is_due(job) or jobs.is_queued(job):
            task.delay()
