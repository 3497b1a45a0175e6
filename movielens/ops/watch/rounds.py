"""One round of the watch: probe, find trouble, and mail the admins about what is new to them."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error
from django.template.loader import render_to_string
from django.utils import timezone

from experiments.dashboard.listing import Reports, with_reports
from experiments.models import Experiment
from movielens.dashboard.jobs import job_statuses
from movielens.dashboard.trouble.finding import find_trouble, plain_trouble, trouble_without_database
from movielens.dashboard.trouble.record import Trouble
from movielens.dashboard.trouble.studies import ended_studies, running_studies
from movielens.ops.watch import disks, errors, ledger, mail, notes
from tagging import clock
from tagging.common import jobs

DAY = timedelta(days=1)
MOST_A_DAY = 20
# Errors come in many kinds, and must leave room for the rest.
MOST_A_DAY_FOR_ERRORS = 10
# So an upgrade or a restore mails no history, while a mail server may be down for days.
NEWS_FOR = timedelta(days=7)
TIME_TO_START = timedelta(seconds=30)

logger = logging.getLogger(__name__)
# Since when this process has seen each kind of trouble without a break.
_seen_since: dict[str, datetime] = {}


def make_round(*, count_studies: bool) -> None:
    """Counting a study takes time and memory, so a web process leaves that to the worker."""
    errors.note_caught()
    disks.probe()
    found = _lasting(_find(count_studies))
    with ledger.locked():
        admins, is_time = mail.admins_as_last_known(), mail.is_time_to_probe()
        if mail.problem() and not is_time:
            return
        due = _due(found) if admins else []
        if due or is_time:
            mail.note_outcome(_send(due, admins) if due else _probe())


def _find(count_studies: bool) -> list[Trouble]:
    with suppress(Error):
        jobs.reap_killed_runs()
    try:
        reports = _reports(running_studies()) if count_studies else []
        return [*find_trouble(job_statuses(), reports), *ended_studies()]
    except Error as error:
        logger.warning("The database is down: %s", error)
        return trouble_without_database()
    except Exception as error:
        _report(error, "The search for trouble")
        return plain_trouble()


def _reports(studies: list[Experiment]) -> Reports:
    """Counting writes, and so may fail just when there is other trouble to tell."""
    try:
        return with_reports(studies)
    except Exception as error:
        _report(error, "The check of the studies’ health")
        return []


def _report(error: Exception, doing: str) -> None:
    logger.error("%s failed", doing, exc_info=error)
    errors.note_in_background(error, doing)


def _lasting(found: Sequence[Trouble]) -> list[Trouble]:
    """Those to be mailed, but for any that a restart would explain and the next tick would mend."""
    now = timezone.now()
    since = {each.kind: _seen_since.get(each.kind, now) for each in found if each.kind}
    _seen_since.clear()
    _seen_since.update(since)
    # Or else a process that keeps being restarted would mail at every start.
    all_wait = not ledger.outlives_this_process()
    return [
        each
        for each in found
        if each.kind and (_has_lasted(since[each.kind]) or not (each.may_pass or all_wait))
    ]


def _has_lasted(since: datetime) -> bool:
    return timezone.now() - since > timedelta(seconds=settings.TAGLENS_JOB_SECONDS) + TIME_TO_START


def _due(found: Sequence[Trouble]) -> list[Trouble]:
    last, now = ledger.last_mailed(), clock.now()
    sent_today = sum(now - at < DAY for at in last.values())
    due: dict[str, Trouble] = {}
    for each in sorted(found, key=lambda each: (each.is_error, each.kind in last)):
        has_room = sent_today + len(due) < (MOST_A_DAY_FOR_ERRORS if each.is_error else MOST_A_DAY)
        if has_room and _is_news(each, last.get(each.kind)):
            due.setdefault(each.kind, each)
    return list(due.values())


def _is_news(trouble: Trouble, mailed_at: datetime | None) -> bool:
    if trouble.happened_at and clock.now() - trouble.happened_at > NEWS_FOR:
        return False
    if not mailed_at:
        return True
    return clock.now() - mailed_at >= DAY and (not trouble.happened_at or trouble.happened_at > mailed_at)


def _send(due: Sequence[Trouble], admins: list[str]) -> mail.MailError | None:
    failure = None
    for trouble in due:
        context = {"trouble": trouble, "site": settings.TAGLENS_URL}
        try:
            mail.send(trouble.title, render_to_string("dashboard/alarm.txt", context), admins)
        except mail.MailError as error:
            failure = error
            if isinstance(error, mail.UnconfirmedError) and _was_in_doubt_before(trouble.kind):
                ledger.record(trouble.kind)
            # A filter that dislikes one mail must not hold up the others.
            if not error.is_about_one_mail:
                break
        else:
            ledger.record(trouble.kind)
    return failure


def _was_in_doubt_before(kind: str) -> bool:
    """A slow server may deliver every copy and confirm none, so such a mail is sent only twice a day."""
    key = f"doubt:{kind}:"
    earlier = notes.read(key).get("")
    if earlier and notes.age(earlier) < DAY:
        return True
    notes.write(key)
    return False


def _probe() -> mail.MailError | None:
    try:
        mail.probe()
    except mail.MailError as error:
        return error
    return None
