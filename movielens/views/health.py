"""Whether the site's parts answer, for a load balancer or a monitor."""

import logging
from datetime import timedelta
from typing import Any

from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from kombu.exceptions import OperationalError

from movielens.celery import app
from movielens.tasks import NIGHTLY
from tagging import clock
from tagging.models import JobRun

NIGHTLY_OVERDUE = timedelta(hours=26)
logger = logging.getLogger(__name__)


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Pages need only the database, so without `?strict` nothing else takes a server out of rotation."""
    parts: dict[str, Any] = {"database": "ok", "broker": "ok" if _broker_answers() else "down"}
    try:
        age = _age_of_nightly_run()
    except Error as error:
        logger.warning("The database is down: %s", error)
        parts["database"], age = "down", None
    parts["nightly"] = "never" if age is None else "overdue" if age > NIGHTLY_OVERDUE else "ok"
    status = "down" if parts["database"] == "down" else "ok" if set(parts.values()) == {"ok"} else "degraded"
    failed = status == "down" or (status == "degraded" and "strict" in request.GET)
    seconds = None if age is None else round(age.total_seconds())
    return JsonResponse(
        {"status": status, **parts, "nightly_age_seconds": seconds}, status=503 if failed else 200
    )


def _broker_answers() -> bool:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except OperationalError as error:
        logger.warning("The broker is down: %s", error)
        return False
    return True


def _age_of_nightly_run() -> timedelta | None:
    """Of the nightly job that succeeded longest ago."""
    done = JobRun.objects.filter(state=JobRun.State.DONE, night__isnull=False).order_by("-pk")
    ends = [done.filter(job=job).values_list("finished_at", flat=True).first() for job in NIGHTLY]
    return clock.now() - min(filter(None, ends)) if all(ends) else None
