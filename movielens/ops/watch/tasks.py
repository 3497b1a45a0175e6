"""The watch in the worker, and the signs of life of the worker and beat."""

import threading
import traceback
from typing import Any

from celery import Task, shared_task, signals
from celery.exceptions import WorkerLostError

from movielens.ops.watch import backups, errors, heartbeat, notes
from movielens.ops.watch.rounds import make_round
from tagging.common import jobs

_finished: dict[str, threading.Event] = {}


@shared_task
def keep_watch() -> None:
    backups.probe()
    make_round(count_studies=True)
    notes.forget_old()


@signals.beat_init.connect
def _listen_to_beat(**_: Any) -> None:
    """Not at each tick: beat holds those back while the workers are busy."""
    heartbeat.start_pulse(heartbeat.BEAT)


@signals.worker_init.connect
def _listen_to_worker(**_: Any) -> None:
    signals.task_prerun.connect(_start_pulse)
    signals.task_postrun.connect(_stop_pulse)
    signals.task_failure.connect(_note_failure)


def _start_pulse(task_id: str, **_: Any) -> None:
    """A worker is heard from only while it works, so one that is up but gets no messages shows as down."""
    _finished[task_id] = heartbeat.start_pulse(heartbeat.WORKER)


def _stop_pulse(task_id: str, **_: Any) -> None:
    _finished.pop(task_id).set()


def _note_failure(sender: "Task[Any, Any]", exception: BaseException, **_: Any) -> None:
    """For tasks that leave no record of a run. One that does is reported as a failed or killed job."""
    calls = {frame.f_code for frame, _line in traceback.walk_tb(exception.__traceback__)}
    has_a_run = jobs.run_job.__code__ in calls or isinstance(exception, WorkerLostError)
    if not has_a_run:
        errors.note_in_background(exception, f"The task {sender.name}")
