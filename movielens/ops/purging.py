"""The nightly deletion of old rows and files that would otherwise pile up."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import Max, QuerySet
from django.utils import timezone

from movielens.models import Note
from movielens.ops.backup import nightly
from tagging import clock
from tagging.models import JobRun
from tagging.moderation.merged_events import originals_of_removed_events
from tagging.site.mail import mail_files

JOB = "purge"
MAIL_KEPT = timedelta(days=30)
FAILED_RUNS_KEPT = timedelta(days=30)
NOTES_KEPT = timedelta(days=30)
QUEUE_FILES_KEPT = timedelta(days=1)
BATCH = 500


def purge(run: JobRun) -> dict[str, int]:
    """Return how many of each kind were deleted. Files come first, since that works on a full disk."""
    return {
        "mail files": _delete_older(mail_files(), MAIL_KEPT),
        "queue files": _delete_older((settings.TAGLENS_HOME / "queue").glob("*.msg*"), QUEUE_FILES_KEPT),
        "sessions": _delete_rows(Session.objects.filter(expire_date__lt=timezone.now())),
        "notes": _delete_rows(Note.objects.filter(at__lt=timezone.now() - NOTES_KEPT)),
        "failed runs": _delete_rows(_old_failed_runs()),
        "originals of removed events": _delete_rows(originals_of_removed_events()),
    }


def _delete_older(files: Iterable[Path], age: timedelta) -> int:
    deleted, cutoff = 0, (timezone.now() - age).timestamp()
    for path in files:
        with suppress(FileNotFoundError):
            if path.is_file() and path.stat().st_mtime < cutoff:
                path.unlink()
                deleted += 1
    return deleted


def _delete_rows(rows: QuerySet[Any]) -> int:
    """In batches, so that no member waits long for SQLite's one writer."""
    deleted = 0
    while batch := list(rows.values_list("pk", flat=True)[:BATCH]):
        deleted += rows.filter(pk__in=batch).delete()[0]
    return deleted


def _old_failed_runs() -> QuerySet[JobRun]:
    """A job may fail every two minutes. Runs that succeeded stay: studies and evaluations read them."""
    failed = JobRun.objects.filter(
        state__in=[JobRun.State.FAILED, JobRun.State.KILLED, JobRun.State.CANCELLED],
        started_at__lt=clock.now() - FAILED_RUNS_KEPT,
    )
    latest = JobRun.objects.values("job").annotate(latest=Max("pk")).values("latest")
    return failed.exclude(pk__in=latest).exclude(job=nightly.JOB, options__has_key="file")
