"""Keeps secrets out of the log."""

import logging
import re

# The rest of such a path may hold a person's id, or the secret key of a task or an emailed link.
_PRIVATE_PATH = re.compile(r"(/(?:join|accounts|api/v1/host)/[\w-]+)[/?][^\s'\"]+")


def hide_keys(record: logging.LogRecord) -> bool:
    """A filter for messages that quote a request's path. deploy/nginx.conf cuts paths at the same place."""
    record.msg, record.args = _PRIVATE_PATH.sub(r"\1/...", record.getMessage()), None
    return True
