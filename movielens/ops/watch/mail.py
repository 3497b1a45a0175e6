"""Mail to the admins, and whether mail works."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from smtplib import (
    SMTPAuthenticationError,
    SMTPDataError,
    SMTPRecipientsRefused,
    SMTPResponseException,
    SMTPSenderRefused,
    SMTPServerDisconnected,
)

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.core.mail.backends.smtp import EmailBackend
from django.core.mail.message import sanitize_address
from django.db import Error

from movielens.ops.watch import ledger, notes

PATIENCE_SECONDS = 10
_KEY = "mail:server"

logger = logging.getLogger(__name__)


class MailError(Exception):
    """In words that are fit to show. A server's own may repeat an address or a login."""

    @property
    def is_about_one_mail(self) -> bool:
        return isinstance(self.__cause__, SMTPDataError)


class UnconfirmedError(MailError):
    """The mail may have arrived all the same."""


def admins() -> list[str]:
    if settings.TAGLENS_ADMINS:
        return list(settings.TAGLENS_ADMINS)
    superusers = User.objects.filter(is_superuser=True, is_active=True).exclude(email="")
    return sorted(set(superusers.values_list("email", flat=True)))


def admins_as_last_known() -> list[str]:
    """The home keeps a copy, so that they can be told that the database is down."""
    copy, known = ledger.folder() / "admins", []
    with suppress(OSError):
        known = copy.read_text().splitlines()
    with suppress(Error, OSError):
        if (current := admins()) != known:
            known, draft = current, copy.with_suffix(".new")
            draft.write_text("\n".join(current))
            draft.replace(copy)
    return known


def has_server() -> bool:
    return bool(settings.EMAIL_BACKEND == "django.core.mail.backends.smtp.EmailBackend")


def send(subject: str, body: str, to: list[str]) -> None:
    with _connected() as server:
        # Keeps an out-of-office reply from answering it.
        headers = {"Auto-Submitted": "auto-generated"}
        subject = " ".join(f"[{settings.TAGLENS_URL.partition('//')[2]}] {subject}".split())
        try:
            EmailMessage(subject, body, to=to, headers=headers, connection=server).send()
        except SMTPServerDisconnected as error:
            raise UnconfirmedError("The mail server did not say whether it took a mail.") from error


def probe() -> None:
    """Sign in and name the sender, but send nothing."""
    if not has_server():
        return
    with _connected() as server:
        assert isinstance(server, EmailBackend) and server.connection
        sender = sanitize_address(settings.DEFAULT_FROM_EMAIL, "utf-8")
        server.connection.ehlo_or_helo_if_needed()
        code, reply = server.connection.mail(sender)
        if code != 250:
            raise SMTPSenderRefused(code, reply, sender)


def problem() -> str:
    """Why mail was down at the last try, if it was. It asks no server."""
    note = notes.read(_KEY).get("")
    return note.text if note and notes.still_holds(note) else ""


def is_time_to_probe() -> bool:
    return notes.needs_renewing(notes.read(_KEY).get(""))


def note_outcome(failure: MailError | None) -> None:
    if failure and str(failure) != problem():
        logger.error("Mail is down. %s", failure)
    notes.write(_KEY, str(failure or ""))


@contextmanager
def _connected() -> Iterator[BaseEmailBackend]:
    try:
        server = get_connection(timeout=PATIENCE_SECONDS)
        try:
            server.open()
            yield server
        finally:
            # The mail has gone, however the farewell goes.
            with suppress(OSError):
                server.close()
    except (OSError, ValueError) as error:
        raise MailError(_in_words(error)) from error


def _in_words(error: OSError | ValueError) -> str:
    match error:
        case SMTPAuthenticationError():
            return f"The mail server refused the login in EMAIL_URL, with code {error.smtp_code}."
        case SMTPSenderRefused():
            return f"The mail server refused the sender in TAGLENS_FROM_EMAIL, with code {error.smtp_code}."
        case SMTPRecipientsRefused():
            return "The mail server refused every admin’s address."
        case SMTPResponseException():
            return f"The mail server refused, with code {error.smtp_code}."
        case OSError() if has_server():
            return f"The mail server could not be reached: {error}."
        case OSError():
            return f"Mail could not be written: {error.strerror}."
    return "TAGLENS_FROM_EMAIL, EMAIL_URL or an admin’s address is not valid."
