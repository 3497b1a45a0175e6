"""A backup every night, of which the newest few are kept.

Each run records its file's name in its options before it writes. The job deletes only the recorded files,
and the one that docs/deploy.md has the admin make before an upgrade.
"""

import secrets
import shutil
import socket
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from movielens.ops.backup import services
from movielens.ops.backup.archive import remove_drafts
from movielens.ops.disks import min_free
from tagging import clock
from tagging.common import jobs
from tagging.errors import RefusedError
from tagging.models import JobRun

JOB = "backup"
BEFORE_UPGRADE = "before-upgrade.zip"
RETRY_AFTER = timedelta(hours=1)


def back_up(run: JobRun) -> dict[str, Any] | None:
    """Return the new file's name and size, or None if nightly backups are turned off."""
    if not settings.TAGLENS_BACKUPS_KEPT:
        return None
    # The random part keeps apart the files of two sites that share a folder.
    name = f"taglens-{clock.now():%Y-%m-%d-%H%M%S}-{secrets.token_hex(2)}.zip"
    run.options = {"file": name, "machine": socket.gethostname()}
    run.save(update_fields=["options"])
    path = _path_of(run)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for earlier in _runs_before(run):
            remove_drafts(_path_of(earlier))
        # The site may write to the same disk.
        services.back_up(path=path, keep_free=min_free(shutil.disk_usage(path.parent).total))
        jobs.check_still_running(run)
        _remove_old_backups(run)
        _remove_backup_before_upgrade()
        return {"file": path.name, "bytes": path.stat().st_size}
    except OSError as error:
        raise RefusedError(f"Can't keep backups in {path.parent}: {error.strerror}.") from error


def last_backup() -> JobRun | None:
    """The latest run that made a file. While backups are turned off, runs succeed without one."""
    made = JobRun.objects.filter(job=JOB, state=JobRun.State.DONE, result__has_key="file")
    return made.order_by("-pk").first()


def missing_file() -> str:
    """The name of the last backup, if its file is gone. Only the machine that made it can tell."""
    last = last_backup()
    return last.result["file"] if last and _was_made_here(last) and not _has_its_file(last) else ""


def needs_retry() -> bool:
    """A failed or lost backup is retried every hour, even after the night's tries are used up."""
    last = JobRun.objects.filter(job=JOB).order_by("-pk").first()
    if not last or clock.now() - last.started_at < RETRY_AFTER:
        return False
    if last.state != JobRun.State.DONE:
        return last.state == JobRun.State.FAILED
    was_turned_off = not last.result
    return bool(settings.TAGLENS_BACKUPS_KEPT and (was_turned_off or missing_file()))


def _was_made_here(run: JobRun) -> bool:
    return bool(run.options.get("machine") == socket.gethostname())


def _has_its_file(run: JobRun) -> bool:
    """A file gets its final name only after it was read back, so even a killed run's file is valid."""
    with suppress(OSError):
        size = _path_of(run).stat().st_size
        return not run.result or run.result["bytes"] == size
    return False


def _remove_old_backups(newest: JobRun) -> None:
    kept = 1
    for run in _runs_before(newest):
        if kept < settings.TAGLENS_BACKUPS_KEPT:
            kept += _has_its_file(run)
            continue
        if _has_its_file(run):
            _path_of(run).unlink()
        elif not _was_made_here(run):
            continue  # the file may still exist on the machine that made it
        # Forget the name, so that a copy which somebody puts back is not deleted.
        run.options = {}
        run.save(update_fields=["options"])


def _remove_backup_before_upgrade() -> None:
    """Like a nightly backup, it is deleted once all the backups that are kept are newer."""
    path = settings.TAGLENS_HOME / BEFORE_UPGRADE
    with suppress(FileNotFoundError):
        made_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        later = JobRun.objects.filter(job=JOB, options__has_key="file", started_at__gt=made_at)
        if sum(map(_has_its_file, later)) >= settings.TAGLENS_BACKUPS_KEPT:
            path.unlink()


def _runs_before(run: JobRun) -> QuerySet[JobRun]:
    return JobRun.objects.filter(job=JOB, pk__lt=run.pk, options__has_key="file").order_by("-pk")


def _path_of(run: JobRun) -> Path:
    return Path(settings.TAGLENS_BACKUPS, run.options["file"])
