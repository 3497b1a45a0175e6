"""Errors that nothing expected, by kind. An error's own words are never kept: they may quote anything."""

import logging
import traceback
from datetime import timedelta
from hashlib import sha256

from movielens.models import Note
from movielens.ops.watch import notes
from tagging.common.outages import outage_in

SHOWN_FOR = timedelta(days=1)
MOST_SHOWN = 5
OUR_PACKAGES = ("movielens.", "experiments.", "tagging.")
# The API answers its own errors, so Django's logger never sees those.
LOGGERS = ("django.request", "movielens.api.errors")

_PREFIX = "error:"
_waiting: dict[str, str] = {}


class ErrorCatcher(logging.Handler):
    """It only remembers, so the request waits for neither the database nor the mail server."""

    def emit(self, record: logging.LogRecord) -> None:
        if error := record.exc_info and record.exc_info[1]:
            # The route's pattern, since the address itself may hold a key.
            match = getattr(getattr(record, "request", None), "resolver_match", None)
            catch(error, f"A request for /{match.route}" if match else "A request")


def catch(error: BaseException, doing: str) -> None:
    calls = [
        (f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}", line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    ours = [call for call in calls if call[0].startswith(OUR_PACKAGES)] or calls
    name = type(error).__name__
    function, line = ours[-1] if ours else ("an unknown place", 0)
    kind, text = f"{name} {function}", f"{doing} met {name} in {function}, line {line}."
    # It strikes everywhere at once.
    if outage := outage_in(error):
        kind, text = "outage", f"{text} {outage.value}."
    _waiting[sha256(kind.encode()).hexdigest()[:12]] = text


def note_in_background(error: BaseException, doing: str) -> None:
    """An outage is reported if it lasts, and the next tick makes up for one that does not."""
    if not outage_in(error):
        catch(error, doing)
        note_caught()


def note_caught() -> None:
    for kind in list(_waiting):
        notes.write(_PREFIX + kind, _waiting.pop(kind))


def recent() -> dict[str, Note]:
    """The latest of each kind, by its kind."""
    latest = list(notes.read(_PREFIX).items())[-MOST_SHOWN:]
    return {kind: note for kind, note in latest if notes.age(note) < SHOWN_FOR}
