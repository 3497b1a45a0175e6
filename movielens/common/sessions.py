from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import UpdateError

from tagging.common.outages import outage_in
from tagging.common.patience import best_effort


class SessionStore(db.SessionStore):
    """A page is served though its session can't be saved. Sessions are signed with the class's name."""

    def save(self, must_create: bool = False) -> None:
        with best_effort(unless_acting=True):
            try:
                super().save(must_create)
            except UpdateError as error:
                # Django would take any failure for a sign-out in another tab, and answer 400.
                cause = error.__context__
                if not (cause and outage_in(cause)):
                    raise
                raise cause from cause.__cause__
