"""/healthz, for a load balancer or a monitor. It is public, so it only reads and gives no reasons."""

import logging

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from movielens.ops.jobs import oldest_nightly_success
from movielens.ops.monitoring.problems import database_problems, find_problems
from tagging import clock
from tagging.site.mail import has_mail_server

logger = logging.getLogger(__name__)


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Pages need only the database, so without `?strict` nothing else takes a server out of rotation."""
    parts = {
        "database": "ok",
        "worker": "ok",
        "mail": "ok" if has_mail_server() else "off",
        "disk": "ok",
        "backup": "ok" if settings.TAGLENS_BACKUPS_KEPT else "off",
        "broker": "ok",
        "nightly": "ok",
    }
    try:
        problems, success = find_problems(health_only=True), oldest_nightly_success()
        status = "degraded" if problems else "ok"
    except Error as error:
        logger.warning("The database is down: %s", error)
        problems, success, status = database_problems(), None, "down"
        parts |= dict.fromkeys(("worker", "mail", "backup", "nightly"), "unknown")
    for problem in problems:
        parts |= problem.health
    age = success and round((clock.now() - success).total_seconds())
    failed = status == "down" or (status == "degraded" and "strict" in request.GET)
    return JsonResponse(
        {"status": status, **parts, "nightly_age_seconds": age}, status=503 if failed else 200
    )
