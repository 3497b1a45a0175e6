"""Mail to the admins."""

from contextlib import suppress
from datetime import timedelta
from smtplib import SMTPAuthenticationError, SMTPRecipientsRefused, SMTPResponseException, SMTPSenderRefused

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.db import Error
from django.utils import timezone

from movielens.models import Note

# Longer than the time between two tries, so that the failure shows for as long as a mail is waiting.
FAILURE_SHOWN_FOR = timedelta(minutes=15)
_OUTCOME = "mail:server"


class MailError(Exception):
    """Its message is safe to show. The server's own reply may repeat an address or a login."""


def admins() -> list[str]:
    if settings.TAGLENS_ADMINS:
        return list(settings.TAGLENS_ADMINS)
    superusers = User.objects.filter(is_superuser=True, is_active=True).exclude(email="")
    return sorted(set(superusers.values_list("email", flat=True)))


def send(subject: str, body: str, to: list[str]) -> None:
    """Send a mail, and record the outcome for `recent_failure`."""
    subject = " ".join(f"[{settings.TAGLENS_URL.partition('//')[2]}] {subject}".split())
    failure = ""
    try:
        # The header stops out-of-office replies.
        EmailMessage(subject, body, to=to, headers={"Auto-Submitted": "auto-generated"}).send()
    except (OSError, ValueError) as error:
        failure = _explain(error)
    with suppress(Error):  # the mail may say that the database is down
        Note.write(_OUTCOME, failure)
    if failure:
        raise MailError(failure)


def recent_failure() -> str:
    """Why the latest mail could not be sent, or an empty string."""
    outcome = Note.objects.filter(key=_OUTCOME, at__gt=timezone.now() - FAILURE_SHOWN_FOR).first()
    return outcome.text if outcome else ""


def _explain(error: OSError | ValueError) -> str:
    match error:
        case SMTPAuthenticationError():
            return f"The mail server refused the login in EMAIL_URL, with code {error.smtp_code}."
        case SMTPSenderRefused():
            return f"The mail server refused the sender in TAGLENS_FROM_EMAIL, with code {error.smtp_code}."
        case SMTPRecipientsRefused():
            return "The mail server refused every address."
        case SMTPResponseException():
            return f"The mail server refused the mail, with code {error.smtp_code}."
        case OSError():
            return f"The mail could not be sent: {error}."
    return "TAGLENS_FROM_EMAIL, EMAIL_URL or an admin’s address is not valid."
