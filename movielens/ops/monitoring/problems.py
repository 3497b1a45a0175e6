"""Everything that is wrong with the site. /healthz, the overview and `mail_problems` all read this list."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.text import get_text_list, slugify
from kombu.exceptions import OperationalError

from experiments import results
from experiments.models import Experiment
from experiments.presentation.table import minute
from experiments.studies.checks import Status, missing_for_studies, why_arms_are_missing
from experiments.studies.selectors import own_pause
from movielens.celery import app
from movielens.ops import disks
from movielens.ops.backup import nightly as backup
from movielens.ops.jobs import NIGHTLY, OVERDUE, PAGES, JobStatus, job_statuses
from movielens.ops.monitoring import heartbeat, mail
from tagging import clock
from tagging.catalogue import fetching
from tagging.models import JobRun
from tagging.ranking.rankers import DEFAULT_RANKER
from tagging.site.mail import has_mail_server
from tagging.site.selectors import current_site
from tagging.training import evaluation
from tagging.training import services as training

START_WORKER = (
    "Check that a worker and beat are running. `taglens up` starts both; "
    "on a server, see `systemctl status 'taglens-*'`."
)
FIX_RANKER = "Install or fix its package, and restart the site and its worker."
TEST_MAIL = "Then try `taglens sendtestemail --admins`."


@dataclass(frozen=True)
class Problem:
    title: str
    cause: str
    advice: str  # commands are in backquotes
    status: Status = Status.ALARM
    link: str = ""
    url: str = ""
    detail: str = ""  # shown on the overview but never mailed, since it may quote anything
    health: dict[str, str] = field(default_factory=dict)  # what /healthz says of it
    mail_key: str = ""  # problems with the same key share one mail a day; without a key, none is sent
    happened_at: datetime | None = None  # set for an event, which is mailed once and gets no reminder

    @property
    def advice_parts(self) -> list[str]:
        """Text and commands, alternating."""
        return self.advice.split("`")


def find_problems(*, health_only: bool = False) -> list[Problem]:
    """Alarms come first. With `health_only`, it runs only the cheap checks that /healthz reports."""
    problems = [*_disks(), *_broker(), *_worker(), *_late_jobs(), *_backup(), *_mail()]
    if health_only:
        return problems
    problems = [*_studies(), *_missing_rankers(), *problems, *_jobs(), *_nobody_to_mail()]
    return sorted(problems, key=lambda problem: problem.status != Status.ALARM)


def database_problems() -> list[Problem]:
    """What can still be found when the database fails."""
    down = Problem(
        "The database is down",
        "It does not answer, refuses writes, or lacks this release’s tables.",
        "Check its server, its disk and DATABASE_URL. After an upgrade, run `taglens migrate`.",
        health={"database": "down"},
    )
    return [down, *_disks(), *_broker()]


def ended_studies() -> Iterator[Problem]:
    """These are not problems, but they are mailed in the same way."""
    for study in Experiment.objects.filter(launched_at__isnull=False):
        if study.is_over:
            yield Problem(
                f"“{study.name}” has ended",
                f"It {'was stopped' if study.stopped_at else 'finished'} on {minute(study.closes_at)} UTC.",
                "Its page has the result and the export.",
                status=Status.OK,
                url=study.get_absolute_url(),
                mail_key=f"ended-{study.pk}",
                happened_at=study.closes_at,
            )


def _disks() -> Iterator[Problem]:
    advice, health = "Make room. The site then recovers by itself.", {"disk": "full"}
    # The kernel makes a disk read-only after an error.
    if disks.is_full(settings.TAGLENS_HOME) or not os.access(settings.TAGLENS_HOME, os.W_OK):
        cause = "The disk of TAGLENS_HOME is full, nearly full or read-only."
        yield Problem("A disk is full", cause, advice, health=health, mail_key="disk")
    elif settings.TAGLENS_BACKUPS_KEPT and disks.is_full(settings.TAGLENS_BACKUPS):
        cause = "The disk of the backups is full or nearly full."
        yield Problem("A disk is full", cause, advice, health=health, mail_key="disk-backups")


def _broker() -> Iterator[Problem]:
    """This is not mailed. If it lasts, the worker's silence is."""
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except OperationalError:
        advice = "Start it, or fix CELERY_BROKER_URL."
        yield Problem("The broker is down", "No job can reach a worker.", advice, health={"broker": "down"})


def _worker() -> Iterator[Problem]:
    heard = heartbeat.last_heard()
    if not heard or timezone.now() - heard > heartbeat.timeout():
        when = f"was last heard from on {minute(heard)} UTC" if heard else "has not been heard from"
        yield Problem(
            "Background jobs have stopped",
            f"The worker {when}. Until it is back, nothing is trained, refreshed or backed up.",
            f"{START_WORKER} They also need the broker.",
            health={"worker": "down"},
            mail_key="worker",
        )


def _backup() -> Iterator[Problem]:
    if not settings.TAGLENS_BACKUPS_KEPT:
        return
    status = JobStatus(backup.JOB)
    if run := status.failed:
        yield _failed_job(status, run, health={"backup": "failed"})
    elif name := backup.missing_file():
        yield Problem(
            "The last backup is missing",
            f"{name} was deleted, moved or changed.",
            "A worker makes another within an hour. Copy backups instead of moving them.",
            health={"backup": "missing"},
            mail_key="backup-missing",
        )


def _late_jobs() -> Iterator[Problem]:
    jobs = [job for job in NIGHTLY if job != backup.JOB or settings.TAGLENS_BACKUPS_KEPT]
    if not (late := [status for status in map(JobStatus, jobs) if status.is_late]):
        return
    names = get_text_list([status.title.lower() for status in late], "and").capitalize()
    successes = [status.succeeded_at for status in late if status.succeeded_at]
    last = f", and last succeeded on {minute(max(successes))} UTC" if successes else ""
    health = {
        "backup" if status.job == backup.JOB else "nightly": "overdue" if status.succeeded_at else "never"
        for status in sorted(late, key=lambda status: not status.succeeded_at)
    }
    # A failed job and a stopped worker have their own mails, and a job that was only missed is about to run.
    hangs = any(status.active and clock.now() - status.active.started_at > OVERDUE for status in late)
    yield Problem(
        "Nightly jobs are overdue" if successes else "Nightly jobs have not run yet",
        f"{names} should run each night{last}.",
        f"{START_WORKER} They catch up on missed jobs within {settings.TAGLENS_JOB_SECONDS} seconds.",
        status=Status.ALARM if successes else Status.WARNING,
        health=health,
        mail_key="late" if hangs else "",
    )


def _jobs() -> Iterator[Problem]:
    for status in job_statuses():
        if status.job != backup.JOB and (run := status.failed) and not _is_expected_failure(run):
            yield _failed_job(status, run)
    if cause := JobStatus(training.JOB).learned_nothing:
        yield Problem(
            "Training learned nothing",
            f"{cause} The rankers keep the weights that they had.",
            "Labels are thumbs and survey ratings, which come from members, a panel or an import. "
            "Once the site has more, train again on the Rankers page.",
            Status.WARNING,
            "Survey",
            reverse("dashboard:survey"),
        )


def _is_expected_failure(run: JobRun) -> bool:
    """The job's own page explains these. A site without a network or ratings could never clear the alarm."""
    if run.state != JobRun.State.FAILED:
        return False
    return run.job == fetching.JOB or (run.job == evaluation.JOB and evaluation.had_too_few_ratings(run))


def _failed_job(status: JobStatus, run: JobRun, health: dict[str, str] | None = None) -> Problem:
    if run.state == JobRun.State.KILLED:
        ending, advice = "was killed", "If nobody stopped the worker, check whether memory ran out."
    else:
        ending, advice = "failed", "The overview has its message, and the worker’s log has any traceback."
    page = PAGES.get(run.job)
    return Problem(
        f"{status.title}: the job {ending}",
        f"It started on {minute(run.started_at)} UTC.",
        advice if page and not status.is_nightly else f"{advice} A worker tries it again by itself.",
        link="Run it again",
        url=reverse(page) if page else "",
        detail=run.message,
        health=health or {},
        mail_key=f"failed-{slugify(run.job)}",
        happened_at=run.finished_at or run.alive_at,
    )


def _mail() -> Iterator[Problem]:
    if failure := mail.recent_failure():
        advice = f"Check the mail server and EMAIL_URL. {TEST_MAIL}"
        yield Problem("Mail is down", failure, advice, health={"mail": "down"})


def _nobody_to_mail() -> Iterator[Problem]:
    """Only for a public site. A site on a laptop is watched by its user."""
    if settings.TAGLENS_URL.startswith("https:") and not (has_mail_server() and mail.admins()):
        cause = "No admin has an address." if has_mail_server() else "The site has no mail server."
        advice = f"Set {'TAGLENS_ADMINS' if has_mail_server() else 'EMAIL_URL'}. {TEST_MAIL}"
        yield Problem("Nobody is mailed about problems", cause, advice, Status.WARNING)


def _studies() -> Iterator[Problem]:
    for study in Experiment.objects.unfrozen():
        if pause := own_pause(study):
            is_missing = why_arms_are_missing(study)
            yield Problem(
                f"“{study.name}” paused itself",
                f"A ranker was missing on {minute(pause.created_at)} UTC. New thumbs don’t count.",
                f"{FIX_RANKER} Then resume it." if is_missing else "Its rankers are back, so resume it.",
                link="Manage the study",
                url=reverse("dashboard:manage", args=[study.slug]),
                detail=pause.reason,
                mail_key=f"paused-{study.pk}",
            )
        # A panel's checks raise no alarms.
        if not study.is_panel and not study.is_over and study.state != Experiment.State.SCHEDULED:
            yield from _health_alarms(study)


def _health_alarms(study: Experiment) -> Iterator[Problem]:
    report = results.read_report(study)
    for check in results.alarms(report) if report else ():
        yield Problem(
            f"“{study.name}” has a health alarm",
            f"Its check “{check['name']}” has failed.",
            "Find the cause while the study is still running. Its page has the details.",
            link="Open the study",
            url=study.get_absolute_url(),
            detail=check["message"],
            mail_key=f"health-{study.pk}-{slugify(check['name'])}",
        )


def _missing_rankers() -> Iterator[Problem]:
    for missing in missing_for_studies():
        if missing.name == current_site().default_ranker:
            yield Problem(
                f"The default ranker, {missing.name}, is missing",
                f"Members get {DEFAULT_RANKER} instead.",
                f"{FIX_RANKER} Or choose another default.",
                link="Rankers",
                url=reverse("dashboard:rankers"),
                detail=missing.cause,
                mail_key="default-ranker",
            )
        else:
            yield Problem(f"{missing.name} is missing", missing.cause, FIX_RANKER, Status.WARNING)
