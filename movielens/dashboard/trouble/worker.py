"""Trouble with the worker and its jobs."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.conf import settings
from django.urls import reverse
from django.utils.text import get_text_list, slugify

from experiments.presentation.table import minute
from experiments.studies.checks import Status
from movielens.dashboard.jobs import PAGES, JobStatus
from movielens.dashboard.trouble.record import Trouble
from movielens.ops.backup import nightly as backup
from movielens.ops.nightly import punctuality
from movielens.ops.watch import disks, heartbeat
from movielens.ops.watch.broker import broker_answers
from tagging import clock
from tagging.catalogue import fetching
from tagging.common import jobs
from tagging.common.runs import MORE_DATA_NOW
from tagging.models import JobRun, Synopsis
from tagging.suggestions import suggesting
from tagging.training import evaluation
from tagging.training import services as training

START_WORKER = (
    "Check that a worker and beat are running. `taglens up` starts both; "
    "on a server, see `systemctl status 'taglens-*'`."
)
ROUNDS_TO_WAIT = 2


def silent_worker() -> Iterator[Trouble]:
    if not (silence := heartbeat.silence()):
        return
    name = "Beat, the worker’s clock," if silence.process == heartbeat.BEAT else "The worker"
    when = (
        f"was last heard from on {minute(silence.since)} UTC" if silence.since else "has not been heard from"
    )
    yield Trouble(
        Status.ALARM,
        "Background jobs have stopped",
        f"{name} {when}. Until it is back, nothing is trained, refreshed or backed up.",
        START_WORKER
        if broker_answers()
        else "The broker does not answer. Start it, or mend CELERY_BROKER_URL.",
        # Nobody can be heard while the database takes no writes.
        kind="" if disks.DATABASE in disks.without_room() else "worker",
        may_pass=True,
    )


def late_jobs(statuses: Sequence[JobStatus]) -> Iterator[Trouble]:
    late = [status for status in statuses if status.is_late and not _is_being_tried(status)]
    if not late:
        return
    names = get_text_list([status.title.lower() for status in late], "and").capitalize()
    cure = f"{START_WORKER} They make up missed jobs within {settings.TAGLENS_JOB_SECONDS:g} seconds."
    if successes := [status.succeeded_at for status in late if status.succeeded_at]:
        cause = f"{names} should run each night, and last did on {minute(max(successes))} UTC."
        yield Trouble(Status.ALARM, "Nightly jobs are overdue", cause, cure, kind="late", may_pass=True)
    else:
        cause = f"{names} should run each night. That needs a worker."
        # On a new or upgraded site they wait for each other.
        kind = "" if any(status.active and _is_being_tried(status) for status in statuses) else "late"
        yield Trouble(Status.WARNING, "Nightly jobs have not run yet", cause, cure, kind=kind, may_pass=True)


def _is_being_tried(status: JobStatus) -> bool:
    """Whether the schedule has started it lately. Then the worker and beat are not what is wrong."""
    return any(
        run and run.night and punctuality(run.started_at) == "ok" for run in (status.active, status.failed)
    )


def failed_jobs(statuses: Sequence[JobStatus]) -> Iterator[Trouble]:
    for status in statuses:
        run = status.failed
        # Too few ratings is an evaluation's answer, which its own page gives.
        if not run or (status.job == evaluation.JOB and evaluation.had_too_few_ratings(run)):
            continue
        was_killed = run.state == JobRun.State.KILLED
        # Nor could a site without a network ever clear the alarm of a failed fetch.
        if status.job == fetching.JOB and not was_killed:
            continue
        look = (
            "If nobody stopped the worker, see whether the machine ran out of memory."
            if was_killed
            else "The worker’s log has the details of any unexpected error."
        )
        page = PAGES.get(status.job)
        message, detail = _apart_from_the_errors_words(run.message)
        yield Trouble(
            Status.ALARM,
            f"{status.title}: the job {'was killed' if was_killed else 'failed'}"
            + ", and is overdue" * status.is_late,
            f"It started on {minute(run.started_at)} UTC. {message}",
            f"{look} {_what_follows(status)}",
            "Run it again" if page else "",
            reverse(page) if page else "",
            detail=detail,
            kind=f"failed-{slugify(status.job)}",
            happened_at=run.finished_at or run.alive_at,
            may_pass=was_killed,
        )


def _apart_from_the_errors_words(message: str) -> tuple[str, str]:
    if found := re.fullmatch(r"(It met an unexpected error \(\w+): (.*)\)\.", message, re.DOTALL):
        return f"{found[1]}).", f"It said: {found[2]}"
    return message, ""


def _what_follows(status: JobStatus) -> str:
    if status.active:
        return "Another run is under way."
    if status.job == backup.JOB and status.ended and status.ended.state == JobRun.State.FAILED:
        return "A worker tries it again within an hour."
    if status.is_nightly:
        return f"A worker tries it up to {jobs.NIGHTLY_TRIES} times each night."
    return "" if status.job in PAGES else "A worker tries it again every few minutes."


def waiting_jobs(statuses: Sequence[JobStatus]) -> Iterator[Trouble]:
    """A request may fairly wait while a worker is busy with something else."""
    if JobRun.objects.filter(state=JobRun.State.RUNNING).exists():
        return
    long_ago = clock.now() - timedelta(seconds=ROUNDS_TO_WAIT * settings.TAGLENS_JOB_SECONDS)
    for status in statuses:
        if status.active and status.active.started_at < long_ago:
            cause = f"It was asked for on {minute(status.active.started_at)} UTC, and no worker has begun it."
            yield Trouble(Status.WARNING, f"{status.title}: the job is waiting", cause, START_WORKER)


def learned_nothing(statuses: Sequence[JobStatus]) -> Iterator[Trouble]:
    causes = {
        status.job: status.learned_nothing for status in statuses if status.learned_nothing != MORE_DATA_NOW
    }
    if cause := causes.get(training.JOB):
        yield Trouble(
            Status.WARNING,
            "Training learned nothing",
            f"Its verdict was “{cause}” The rankers keep the weights that they had.",
            "Labels are thumbs and survey ratings. Run a panel or the survey, or import ratings.",
            "Survey",
            reverse("dashboard:survey"),
        )
    # A site without synopses has not asked for suggestions.
    if (cause := causes.get(suggesting.JOB)) and Synopsis.objects.exists():
        yield Trouble(
            Status.WARNING,
            "The tag suggester learned nothing",
            cause,
            "Add synopses for more of the tagged movies, and train it again.",
            "Suggestions",
            reverse("dashboard:suggestions"),
        )
