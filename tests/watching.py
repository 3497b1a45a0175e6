"""A site with nothing wrong, and ways to make something go wrong."""

import shutil
from contextlib import contextmanager, suppress
from datetime import timedelta
from types import SimpleNamespace

import time_machine
from django.db import OperationalError, connection
from django.utils import timezone

from movielens.ops.jobs import NIGHTLY
from movielens.ops.monitoring import heartbeat
from tagging import clock
from tagging.common import jobs


def run_nightly_jobs(hours_ago=0, **work):
    with clock.at(clock.now() - timedelta(hours=hours_ago)):
        for job in NIGHTLY:
            with suppress(OSError, SystemExit):
                jobs.run_nightly(job, work.get(job, lambda run: None))


def raising(error):
    def work(*arguments, **options):
        raise error

    return work


def make_healthy():
    heartbeat.record()
    run_nightly_jobs()


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def fill_disk(monkeypatch, folder):
    def usage(path):
        return SimpleNamespace(total=10**11, free=10**6 if path == folder else 10**10)

    monkeypatch.setattr(shutil, "disk_usage", usage)


@contextmanager
def database_down():
    with connection.execute_wrapper(raising(OperationalError("password=hunter2 was refused"))):
        yield
    connection.needs_rollback = False  # the test's own transaction is unharmed
