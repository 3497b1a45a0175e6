import os
import time
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from movielens.ops import purging
from tagging.common import jobs
from tagging.models import JobRun

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    settings.TAGLENS_HOME, settings.EMAIL_FILE_PATH = tmp_path, tmp_path / "mail"
    return tmp_path


def purge():
    return jobs.run_job(purging.JOB, purging.purge).result


def test_only_expired_sessions_go(monkeypatch):
    monkeypatch.setattr(purging, "BATCH", 2)
    for days in (-3, -2, -1, 1):
        Session.objects.create(session_key=str(days), expire_date=timezone.now() + timedelta(days))
    assert purge()["sessions"] == 3
    assert Session.objects.get().pk == "1"


def test_only_old_mail_and_queue_files_go(home):
    going = {"mail/20090101-030000-1.log": 31, "queue/1.celery.msg": 2, "queue/2.celery.msg-unfinished": 2}
    staying = {"mail/20090101-030000-2.log": 29, "mail/notes.log": 400, "queue/3.celery.msg": 0}
    for name, days in (going | staying).items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).touch()
        os.utime(home / name, (0, time.time() - days * 24 * 3_600))
    purge()
    assert {str(path.relative_to(home)) for path in home.glob("*/*")} == set(staying)


def test_old_failed_runs_go_but_for_a_jobs_latest_and_one_that_names_a_backup():
    def run(job, state, days, **fields):
        then = timezone.now() - timedelta(days)
        return JobRun.objects.create(job=job, state=state, started_at=then, alive_at=then, **fields)

    run("refresh", "failed", 40), run("train", "killed", 40), run("backup", "failed", 40)
    staying = {
        run("refresh", "failed", 20),
        run("refresh", "done", 0),
        run("train", "done", 39),
        run("train", "failed", 38),
        run("backup", "killed", 39, options={"file": "a.zip"}),
        run("backup", "done", 1),
    }
    purge()
    assert set(JobRun.objects.exclude(job=purging.JOB)) == staying
