"""Trouble with the disks, backups and mail, and unexpected errors."""

from collections.abc import Iterator

from django.conf import settings

from experiments.presentation.table import minute
from experiments.studies.checks import Status
from movielens.dashboard.trouble.record import Trouble
from movielens.ops.watch import backups, disks, errors, mail

PLACES = {
    disks.HOME: "The disk of TAGLENS_HOME is full, nearly full or read-only.",
    disks.BACKUPS: "The disk of the backups is full or nearly full.",
    disks.DATABASE: "The database can’t be written: its disk is full, or it is read-only.",
}


def full_disks() -> Iterator[Trouble]:
    if places := disks.without_room():
        yield Trouble(
            Status.ALARM,
            "A disk is full",
            " ".join(PLACES[place] for place in places),
            "Make room. The site then goes on by itself.",
            # So that a full disk of backups does not hide a worse one for a day.
            kind="disk-backups" if places == [disks.BACKUPS] else "disk",
        )


def missing_backup() -> Iterator[Trouble]:
    if settings.TAGLENS_BACKUPS_KEPT and (name := backups.missing_file()):
        yield Trouble(
            Status.ALARM,
            "The last backup is missing",
            f"{name} was deleted, moved or changed.",
            "A worker makes another within an hour. Copy backups rather than move them.",
            kind="backup-missing",
        )


def unexpected_errors() -> Iterator[Trouble]:
    for kind, note in errors.recent().items():
        yield Trouble(
            Status.WARNING,
            "An unexpected error",
            f"{note.text} It last happened at about {minute(note.at)} UTC.",
            "The log of the web server or the worker has the whole traceback.",
            kind=f"error-{kind}",
            happened_at=note.at,
        )


def mail_trouble() -> Iterator[Trouble]:
    test = "`taglens sendtestemail --admins` tries it."
    if problem := mail.problem():
        cause = f"{problem} Members can’t reset a password, and the admins’ mail waits."
        yield Trouble(Status.ALARM, "Mail is down", cause, f"Check the mail server and EMAIL_URL. {test}")
    # A site on somebody's own machine is watched by them.
    elif settings.TAGLENS_URL.startswith("https:") and not (mail.has_server() and mail.admins()):
        cure = (
            "Set TAGLENS_ADMINS, or give a superuser an address." if mail.has_server() else "Set EMAIL_URL."
        )
        cause = "No admin has an address." if mail.has_server() else "The site has no mail server."
        yield Trouble(Status.WARNING, "Nobody is mailed about trouble", cause, f"{cure} {test}")
