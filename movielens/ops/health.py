"""Whether the site's parts work, for a load balancer or a monitor. It only reads, and gives no reasons."""

import logging
from datetime import datetime

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from movielens.dashboard.jobs import job_status
from movielens.ops.backup import nightly as backup
from movielens.ops.nightly import last_nightly_success, punctuality
from movielens.ops.watch import backups, disks, heartbeat, mail
from movielens.ops.watch.broker import broker_answers
from movielens.tasks import NIGHTLY
from tagging import clock

logger = logging.getLogger(__name__)


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Pages need only the database, so without `?strict` nothing else takes a server out of rotation."""
    try:
        success = _oldest_nightly_success()
        parts = {
            "database": "ok",
            "worker": "down" if heartbeat.silence() else "ok",
            "mail": "down" if mail.problem() else "ok" if mail.has_server() else "off",
            "disk": "full" if disks.without_room() else "ok",
            "backup": _backup(),
        }
    except Error as error:
        logger.warning("The database is down: %s", error)
        success = None
        parts = {"database": "down", **dict.fromkeys(("worker", "mail", "disk", "backup"), "unknown")}
        if disks.home_is_full():
            parts["disk"] = "full"
    parts |= {"broker": "ok" if broker_answers() else "down", "nightly": punctuality(success)}
    is_well = set(parts.values()) <= {"ok", "off"}
    status = "down" if parts["database"] == "down" else "ok" if is_well else "degraded"
    failed = status == "down" or (status == "degraded" and "strict" in request.GET)
    seconds = None if success is None else round((clock.now() - success).total_seconds())
    return JsonResponse(
        {"status": status, **parts, "nightly_age_seconds": seconds}, status=503 if failed else 200
    )


def _oldest_nightly_success() -> datetime | None:
    """The backup has a key of its own."""
    ends = [last_nightly_success(job) for job in NIGHTLY if job != backup.JOB]
    return min(filter(None, ends)) if all(ends) else None


def _backup() -> str:
    if not settings.TAGLENS_BACKUPS_KEPT:
        return "off"
    status = job_status(backup.JOB)
    if status.failed:
        return "failed"
    return "missing" if backups.missing_file() else punctuality(status.succeeded_at)
