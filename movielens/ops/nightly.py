"""Whether the nightly jobs are up to date. /healthz and the dashboard both ask here."""

from datetime import datetime, timedelta

from django.conf import settings

from movielens.ops.backup import nightly as backup
from movielens.ops.watch import backups
from tagging import clock
from tagging.models import JobRun

OVERDUE = timedelta(hours=26)
BETWEEN_BACKUP_TRIES = timedelta(hours=1)


def last_nightly_success(job: str) -> datetime | None:
    """A run that staff asked for does not count: it would hide a schedule that has stopped."""
    done = JobRun.objects.filter(job=job, state=JobRun.State.DONE, night__isnull=False)
    return done.order_by("-pk").values_list("finished_at", flat=True).first()


def punctuality(success: datetime | None) -> str:
    return "never" if success is None else "overdue" if clock.now() - success > OVERDUE else "ok"


def backup_gets_another_try() -> bool:
    """Beyond the night's tries, so that one is made soon after there is room, or the last is lost."""
    last = JobRun.objects.filter(job=backup.JOB).order_by("-pk").first()
    if not last or clock.now() - last.started_at < BETWEEN_BACKUP_TRIES:
        return False
    if last.state != JobRun.State.DONE:
        return last.state == JobRun.State.FAILED
    was_turned_off = not last.result
    return bool(settings.TAGLENS_BACKUPS_KEPT and (was_turned_off or backups.missing_file()))
