"""The watch in a web process, which may be the only one alive."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from functools import cache
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import close_old_connections

from movielens.ops.watch import errors, notes
from movielens.ops.watch.rounds import make_round

logger = logging.getLogger(__name__)
_starting = threading.Lock()


def watched(site: WSGIApplication) -> WSGIApplication:
    """A thread does not survive a fork, so each process starts its own: when forked, or else at a request."""
    for name in errors.LOGGERS:
        logging.getLogger(name).addHandler(errors.ErrorCatcher(logging.ERROR))
    os.register_at_fork(after_in_child=_start)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        _start()
        return site(environ, start_response)

    return application


def _start() -> None:
    with _starting:
        _thread_of(os.getpid())


@cache
def _thread_of(process: int) -> threading.Thread:
    thread = threading.Thread(target=_keep_watch, name="watch", daemon=True)
    thread.start()
    return thread


def _keep_watch() -> None:
    while True:
        try:
            close_old_connections()
            make_round(count_studies=False)
        except Exception:
            logger.exception("The watch failed")
        time.sleep(notes.between_rounds().total_seconds())
