"""The faults. Each one moves the clock to `at` while members browse, and leaves the site running again."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta

import psycopg2

from benchmarks.three_months.members import Crowd
from benchmarks.three_months.site import PROCESSES, Site
from tests.needs import ROOT

Fault = Callable[[Site, Crowd, datetime], None]


def name_of(fault: Fault) -> str:
    return fault.__name__.replace("_", " ")


def kill_the_web_server(site: Site, crowd: Crowd, at: datetime) -> None:
    site.work_at(at)
    with _stopped_in_a_write(site, "tagging_thumb"):
        site.kill_process("web")
    site.start_processes("web")


def kill_the_worker_for_hours(site: Site, crowd: Crowd, at: datetime) -> None:
    site.kill_process("worker")
    for hour in range(3):
        site.move_clock(at + timedelta(hours=hour))
    site.probe_health(while_down="worker")
    site.start_processes("worker")


def kill_the_worker_in_training(site: Site, crowd: Crowd, at: datetime) -> None:
    with _stopped_in_a_write(site, "tagging_trainedmodel", at):
        site.kill_process("worker")
    site.start_processes("worker")


def kill_the_worker_in_the_freeze(site: Site, crowd: Crowd, at: datetime) -> None:
    """The thumbs are copied by then, and the report is not. Members go on changing theirs."""
    with _stopped_in_a_write(site, "experiments_storedreport", at), crowd.browsing():
        site.kill_process("worker")
    site.start_processes("worker")


def restart_the_broker(site: Site, crowd: Crowd, at: datetime) -> None:
    """It is down when beat has tasks to send, and comes back empty."""
    site.broker.stop()
    site.move_clock(at)
    site.probe_health(while_down="broker")
    thumbs = len(crowd.ledger.entries)
    site.wait_until(lambda: len(crowd.ledger.entries) > thumbs)
    site.journal.forget_pending_tasks()
    site.broker.start()


def crash_the_database(site: Site, crowd: Crowd, at: datetime) -> None:
    """It is down when the worker has tasks to do."""
    with _database_down(site, crowd):
        site.work_at(at)


def crash_the_database_in_the_log(site: Site, crowd: Crowd, at: datetime) -> None:
    with _stopped_in_a_write(site, "experiments_dailyprecision", at), _database_down(site, crowd):
        site.wait_until(site.journal.worker_is_idle)


def upgrade(site: Site, crowd: Crowd, at: datetime) -> None:
    """Follows "Upgrade" in docs/deploy.md."""
    site.work_at(at)
    site.run("backup", site.home.parent / "before-the-upgrade.zip")
    site.stop_processes()
    site.code = ROOT
    site.run("migrate")
    site.start_processes(*PROCESSES)
    site.upgraded_at = site.clock.now()
    repair = site.json("check_counters", "--repair")
    assert not repair["repaired"], f"The upgrade found wrong counters: {repair}"


@contextmanager
def _stopped_in_a_write(site: Site, table: str, at: datetime | None = None) -> Iterator[None]:
    """Lock the table and wait until a writer blocks on it, so that the fault hits during a write."""
    waiting = f"SELECT 1 FROM pg_locks WHERE relation = '{table}'::regclass AND NOT granted"
    with closing(psycopg2.connect(site.environment["DATABASE_URL"])) as connection:
        cursor = connection.cursor()
        cursor.execute(f"LOCK TABLE {table} IN SHARE MODE")
        if at:
            site.move_clock(at)
        site.wait_until(lambda: cursor.execute(waiting) or cursor.rowcount)
        yield


@contextmanager
def _database_down(site: Site, crowd: Crowd) -> Iterator[None]:
    failed = crowd.failed_requests
    site.database_server.crash()
    try:
        yield
        site.probe_health(while_down="database")
        site.wait_until(lambda: crowd.failed_requests > failed)
    finally:
        site.database_server.start()
