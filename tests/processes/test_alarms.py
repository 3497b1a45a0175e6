"""Real processes and a real mail server, each of which is stopped in turn."""

import os
import re
import signal
import subprocess

import pytest
import requests

from tests.live import kill
from tests.mail import serving_mail

STOPPED = "Background jobs have stopped"
TIMED = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} UTC"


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


def finish_backlog(site):
    """The worker takes messages in order, so once it has run this one, it has run all that beat sent."""
    site.start("celery", "--app=movielens", "call", "celery.accumulate")
    site.wait_until(lambda: re.search(r"celery\.accumulate\S+ succeeded", site.log.read_text()))


def is_healthy(site):
    return requests.get(f"{site.url}/healthz?strict").status_code == 200


@pytest.mark.parametrize("stopped", ["worker", "beat"])
def test_the_command_mails_a_stopped_worker_or_beat_once_mail_is_back(mail, site, stopped):
    processes = {"worker": site.worker("--loglevel=INFO"), "beat": site.beat(), "web": site.web()}
    site.wait_until(lambda: is_healthy(site))
    mail.stop(), kill(processes[stopped])
    if stopped == "beat":
        finish_backlog(site)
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
    os.killpg(worker, signal.SIGSTOP)  # one that exits would be restarted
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
