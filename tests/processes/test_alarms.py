"""Real processes and a real mail server, each of which is stopped in turn."""

import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest
import requests

from tests.live import kill
from tests.mail import serving_mail

STOPPED = "Background jobs have stopped"
TIMED = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} UTC"
OTHER_TRANSACTIONS = """SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND xact_start IS NOT NULL"""


@pytest.fixture
def mail(tmp_path):
    with serving_mail(tmp_path) as server:
        yield server


@pytest.fixture
def site(mail, make_site):
    return make_site(TAGLENS_ADMINS="ann@example.org", **mail.environment)


def expire_heartbeat(site):
    """Saves waiting for the timeout. A worker that is alive records a new one."""
    site.sql("UPDATE movielens_note SET at = '2020-01-01 00:00:00' WHERE key = 'heard:worker'")
    site.sql("UPDATE tagging_jobrun SET alive_at = '2020-01-01 00:00:00' WHERE state = 'running'")


def freeze_between_writes(site, group):
    """A process that is frozen in a transaction would lock out the command that is to report it."""
    os.killpg(group, signal.SIGSTOP)
    if site.postgres:
        is_free = site.sql(OTHER_TRANSACTIONS) == [(0,)]
    else:
        is_free = False
        with (
            closing(sqlite3.connect(site.home / "db.sqlite3")) as database,
            suppress(sqlite3.OperationalError),
        ):
            is_free = bool(database.execute("BEGIN IMMEDIATE"))
    if not is_free:
        os.killpg(group, signal.SIGCONT)
    return is_free


def is_healthy(site):
    return requests.get(f"{site.url}/healthz?strict").status_code == 200


@pytest.mark.parametrize("stopped", ["worker", "beat"])
def test_the_command_mails_a_stopped_worker_or_beat_once_mail_is_back(mail, site, stopped):
    processes = {"worker": site.worker("--loglevel=INFO"), "beat": site.beat(), "web": site.web()}
    site.wait_until(lambda: is_healthy(site))
    mail.stop(), kill(processes[stopped])
    if stopped == "beat":
        site.finish_backlog()
    expire_heartbeat(site)
    assert STOPPED in site.run("mail_problems")
    assert site.health().items() >= {"worker": "down", "mail": "down"}.items()
    mail.start()
    site.run("mail_problems"), site.run("mail_problems")
    assert mail.subjects().count(STOPPED) == 1
    getattr(site, stopped)()
    site.wait_until(lambda: site.health().items() >= {"worker": "ok", "mail": "ok"}.items())


def test_up_mails_a_worker_that_has_stopped_working(mail, site):
    up = site.up()
    site.wait_until(lambda: is_healthy(site))
    worker = int(subprocess.check_output(["pgrep", "-P", str(up.pid), "-f", "movielens worker"]))
    site.wait_until(lambda: freeze_between_writes(site, worker))  # one that exits would be restarted
    site.wait_until(lambda: STOPPED in mail.subjects())


def test_a_long_job_is_not_a_stopped_worker(site):
    site.worker("--include=tests.processes.stalling", "--loglevel=INFO")
    site.beat(), site.web()
    site.wait_until((site.home / "stalled").exists)
    site.sql("DELETE FROM movielens_note")
    assert site.health()["worker"] == "ok"
    received = re.findall(r"^(.*)Task \S+(\[[-\w]+\]) received", site.log.read_text(), re.MULTILINE)
    assert len(received) == len({task for _, task in received}) > 0
    assert all(re.fullmatch(f"{TIMED} INFO celery.worker.strategy: ", start) for start, _ in received)
