"""Django's mail about unexpected errors, without private data and without a flood."""

import logging
import traceback
from contextlib import suppress
from typing import Any

from django.db import Error
from django.utils.log import AdminEmailHandler
from django.views.debug import ExceptionReporter

from tagging.common.outages import UNREACHABLE, best_effort, outage_in


class StackReporter(ExceptionReporter):
    """Reports only the stack. Django's report has the cookies, form data, settings and the error's text."""

    def get_traceback_text(self) -> Any:
        stack = "".join(traceback.format_tb(self.tb))
        return f"{stack}\nThe log of the web server or the worker has the error’s message.\n"


class ErrorMailHandler(AdminEmailHandler):
    """Logging is set up before the models can be imported, so the methods import them."""

    def __init__(self) -> None:
        super().__init__(reporter_class=f"{__name__}.StackReporter")

    def emit(self, record: logging.LogRecord) -> None:
        from movielens.ops.monitoring import alerts, mail

        error = record.exc_info and record.exc_info[1]
        if not error or outage_in(error) == UNREACHABLE:  # `mail_problems` reports that
            return
        # An outage fails many different requests at once, so it counts as one kind of error.
        kind = outage_in(error) or f"{type(error).__name__} in {_origin(error)}"
        # The record's own message is replaced, because it quotes the request's address or the error's text.
        safe = logging.makeLogRecord(
            {"levelname": record.levelname, "msg": kind, "exc_info": record.exc_info}
        )
        # If the database can't record the mail, none is sent, since nothing would limit their number.
        with suppress(Error, mail.MailError):
            with best_effort() as attempt:
                is_due = mail.admins() and alerts.claim_error_mail(kind)
            if not attempt.failed and is_due:
                super().emit(safe)

    def send_mail(self, subject: Any, message: Any, *args: Any, **kwargs: Any) -> None:
        from movielens.ops.monitoring import mail

        mail.send(subject, message, mail.admins())


def _origin(error: BaseException) -> str:
    """The innermost function of ours that the error passed through."""
    calls = [
        f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"
        for frame, _ in traceback.walk_tb(error.__traceback__)
    ]
    ours = [call for call in calls if call.startswith(("movielens.", "experiments.", "tagging."))]
    return ours[-1] if ours else "a library"
