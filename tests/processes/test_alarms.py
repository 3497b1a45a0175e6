"""Real processes and a real mail server, each of which is stopped in turn."""

import re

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


def forget(site, process):
    """Rather than wait out its silence. If it is alive, it is heard from again."""
    site.sql(f"UPDATE movielens_note SET at = '2020-01-01 00:00:00' WHERE key = 'heard:{process}'")


def is_well(site):
    return requests.get(f"{site.url}/healthz?strict").status_code == 200


def test_a_stopped_worker_is_reported_by_the_web_process_once_mail_is_back(mail, site):
    worker, _ = site.worker(), site.beat()
    site.wait_until(lambda: site.runs("backup") == ["done"])
    web = site.web()
    site.wait_until(lambda: is_well(site))
    mail.stop()
    site.wait_until(lambda: site.health()["mail"] == "down")
    kill(worker), forget(site, "worker")
    assert site.health()["worker"] == "down"
    mail.start()
    site.wait_until(lambda: STOPPED in mail.subjects() and site.health()["mail"] == "ok")
    assert "The worker was last heard from" in mail.messages[mail.subjects().index(STOPPED)].get_content()

    kill(web), site.web()
    logins = mail.logins
    site.wait_until(lambda: mail.logins > logins + 1)
    assert mail.subjects().count(STOPPED) == 1
    site.worker()
    site.wait_until(lambda: is_well(site))
    assert re.search(
        rf"^{TIMED} ERROR movielens.ops.watch.mail: Mail is down", site.log.read_text(), re.MULTILINE
    )


def test_a_long_job_is_not_a_stopped_worker_and_hides_no_stopped_beat(site):
    site.worker("--include=tests.processes.stalling", "--loglevel=INFO")
    beat, _ = site.beat(), site.web()
    site.wait_until((site.home / "stalled").exists)
    forget(site, "worker"), forget(site, "beat")
    site.wait_until(lambda: site.health()["worker"] == "ok")
    kill(beat), forget(site, "beat")
    assert site.health()["worker"] == "down"
    received = re.findall(r"^(.*)Task \S+(\[[-\w]+\]) received", site.log.read_text(), re.MULTILINE)
    assert len(received) == len({task for _, task in received}) > 0
    assert all(re.fullmatch(f"{TIMED} INFO celery.worker.strategy: ", start) for start, _ in received)
