"""Which problems and errors are mailed to the admins, and how often."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error
from django.template.loader import render_to_string
from django.utils import timezone

from movielens.models import Note
from movielens.ops.monitoring import heartbeat, mail
from movielens.ops.monitoring.problems import Problem, database_problems, ended_studies, find_problems
from tagging.common.jobs import reap_killed_runs

DAY = timedelta(days=1)
# Older events are not mailed, so an upgrade or a restore does not mail the site's history.
MAX_EVENT_AGE = timedelta(days=7)
MAX_ERROR_MAILS_A_DAY = 10

logger = logging.getLogger(__name__)


def mail_problems() -> list[Problem]:
    """Mail each problem at most once a day, and return all that were found."""
    try:
        # Without a record of what was mailed, every run would mail everything again.
        Note.write("checked")
        reap_killed_runs()
        problems = find_problems()
    except Error as error:
        logger.warning("The database is down: %s", error)
        return _mail_without_database()
    admins = mail.admins()
    for problem in [*problems, *ended_studies()]:
        if admins and _is_due(problem) and _send(problem, admins):
            Note.write(f"mailed:{problem.mail_key}")
    return problems


def claim_error_mail(kind: str) -> bool:
    """Whether this process may mail an error: once a day for each kind, and only a few kinds a day."""
    key, now = f"error:{kind}", timezone.now()
    today = Note.objects.filter(key__startswith="error:", at__gt=now - DAY).values_list("key", flat=True)
    if key in today or len(today) >= MAX_ERROR_MAILS_A_DAY:
        return False
    # Of several processes that fail together, only one updates or creates the row.
    renewed = Note.objects.filter(key=key, at__lte=now - DAY).update(at=now)
    return bool(renewed) or Note.objects.get_or_create(key=key, defaults={"at": now})[1]


def _mail_without_database() -> list[Problem]:
    """With nowhere to record a mail, only the timer's first run in each hour sends one."""
    problems, admins = database_problems(), settings.TAGLENS_ADMINS
    with suppress(Error):  # a database that is full or locked can still name its superusers
        admins = mail.admins()
    if admins and timezone.now().timestamp() % 3_600 < heartbeat.timeout().total_seconds():
        for problem in problems:
            _send(problem, admins)
    return problems


def _is_due(problem: Problem) -> bool:
    now, happened_at = timezone.now(), problem.happened_at
    if not problem.mail_key or (happened_at and now - happened_at > MAX_EVENT_AGE):
        return False
    mailed = Note.objects.filter(key=f"mailed:{problem.mail_key}").values_list("at", flat=True)
    mailed_at: datetime | None = mailed.first()
    return not mailed_at or (now - mailed_at >= DAY and (not happened_at or happened_at > mailed_at))


def _send(problem: Problem, admins: list[str]) -> bool:
    body = render_to_string("dashboard/problem_mail.txt", {"problem": problem, "site": settings.TAGLENS_URL})
    try:
        mail.send(problem.title, body, admins)
    except mail.MailError as error:
        logger.error("Mail is down. %s", error)
        return False
    return True
