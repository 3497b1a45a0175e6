import re
import socket

import pytest
from django.core.management import CommandError, call_command

from movielens.models import Note
from movielens.ops import jobs as site_jobs
from movielens.ops.backup.nightly import needs_retry
from movielens.ops.monitoring import heartbeat
from movielens.tasks import NIGHTLY, back_up, catch_up, mail_problems
from tagging.common import jobs
from tagging.errors import RefusedError
from tagging.models import JobRun
from tests.live import free_port
from tests.watching import database_down, fill_disk, later, make_healthy, raising, run_nightly_jobs


@pytest.fixture
def wrong(client):
    def wrong():
        """The parts that are not ok. Only a monitor gets a 503 for them."""
        strict, plain = client.get("/healthz?strict"), client.get("/healthz")
        parts = {key: value for key, value in strict.json().items() if value not in ("ok", "off")}
        del parts["nightly_age_seconds"]
        assert (parts.pop("status", None), strict.status_code) == (
            ("degraded", 503) if parts else (None, 200)
        )
        assert plain.status_code == 200
        return parts

    return wrong


def test_a_new_site_is_ok_once_its_first_jobs_have_run(wrong):
    Note.objects.all().delete(), JobRun.objects.all().delete()
    assert wrong() == {"worker": "down", "nightly": "never", "backup": "never"}
    make_healthy()
    assert wrong() == {}


def test_every_nightly_job_that_is_watched_has_a_task():
    assert set(site_jobs.NIGHTLY) == set(NIGHTLY)


def test_the_worker_is_down_after_five_minutes_without_a_tick_or_a_running_job(wrong):
    with later(minutes=4.9):
        assert wrong() == {}
    with later(minutes=5.1):
        assert wrong() == {"worker": "down"}
        assert jobs.run_job("train", lambda run: wrong()).result == {}
        heartbeat.record()
        assert wrong() == {}


def test_a_backup_that_failed_is_missing_or_is_turned_off(wrong, client, settings):
    JobRun.objects.all().delete()
    run_nightly_jobs(24)
    run_nightly_jobs(backup=raising(OSError()))
    assert wrong() == {"backup": "failed"}
    JobRun.objects.filter(job="backup").delete()
    with later(hours=-27):
        jobs.run_nightly("backup", lambda run: None)
    assert wrong() == {"backup": "overdue"}
    settings.TAGLENS_BACKUPS_KEPT = 0
    assert client.get("/healthz?strict").json().items() >= {"status": "ok", "backup": "off"}.items()


def test_a_backup_that_used_up_its_tries_is_made_within_an_hour_of_being_fixed(client, monkeypatch):
    JobRun.objects.filter(job="backup").delete()
    monkeypatch.setattr("movielens.ops.backup.nightly.back_up", raising(RefusedError("No room.")))
    for _ in range(5):
        catch_up()
    assert JobRun.objects.filter(job="backup").count() == jobs.NIGHTLY_TRIES
    monkeypatch.setattr("movielens.ops.backup.nightly.back_up", lambda run: None)
    with later(minutes=61):
        catch_up()
        assert client.get("/healthz").json()["backup"] == "ok"


@pytest.mark.parametrize("kept", [0, 7])
def test_backups_that_are_turned_on_do_not_wait_for_the_night(settings, kept):
    settings.TAGLENS_BACKUPS_KEPT = kept  # tonight's run made no file
    with later(minutes=61):
        assert needs_retry() == bool(kept)


def test_a_backup_that_was_deleted_is_reported_and_made_again(
    wrong, settings, monkeypatch, mailoutbox, owner
):
    monkeypatch.setattr(
        "movielens.ops.backup.services.back_up", lambda path, keep_free: path.write_text("zip")
    )
    JobRun.objects.filter(job="backup").delete()
    back_up()
    assert wrong() == {}
    [made] = settings.TAGLENS_BACKUPS.iterdir()
    made.unlink()
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(socket, "gethostname", lambda: "a machine without that folder")
        assert wrong() == {}
    mail_problems(), catch_up()
    assert wrong() == {"backup": "missing"}
    caption = re.search(r'id="backup">(.*)</p>', owner.get("/dashboard/").text)[1]
    assert "its file is missing" in caption and made.name not in caption
    assert [made.name in each.body for each in mailoutbox] == [True]
    with later(minutes=61):
        make_healthy(), catch_up()
        assert wrong() == {} and len(list(settings.TAGLENS_BACKUPS.iterdir())) == 1


def test_mail_is_not_called_ok_without_a_mail_server(client, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
    assert client.get("/healthz?strict").json().items() >= {"status": "ok", "mail": "off"}.items()


def test_a_full_home_shows_at_once_and_with_the_database_down(wrong, client, settings, monkeypatch):
    fill_disk(monkeypatch, settings.TAGLENS_HOME)
    assert wrong() == {"disk": "full"}
    with database_down():
        answer = client.get("/healthz")
    assert answer.status_code == 503 and "hunter2" not in answer.text
    assert answer.json().items() >= {"status": "down", "database": "down", "disk": "full"}.items()


def test_a_full_disk_of_backups_shows_until_there_is_room(wrong, settings, monkeypatch):
    settings.TAGLENS_BACKUPS.mkdir()
    fill_disk(monkeypatch, settings.TAGLENS_BACKUPS)
    assert wrong() == {"disk": "full"}
    fill_disk(monkeypatch, None)
    assert wrong() == {}


@pytest.mark.parametrize("fault", ["stopped", "login", "sender"])
def test_mail_is_down_after_a_failure_until_a_mail_is_sent(wrong, mail_server, settings, fault):
    if fault == "stopped":
        settings.EMAIL_PORT = free_port()
    if fault == "login":
        mail_server.password = "changed"
    if fault == "sender":
        mail_server.replies["MAIL", "taglens@localhost"] = "550 Not yours"
    with pytest.raises(CommandError):
        call_command("sendtestemail", "--admins")
    assert wrong() == {"mail": "down"}
    settings.EMAIL_PORT, mail_server.password, mail_server.replies = mail_server.port, "secret", {}
    call_command("sendtestemail", "--admins")
    assert wrong() == {}


def test_polling_writes_nothing_and_asks_no_mail_server(client, mail_server, django_assert_max_num_queries):
    with django_assert_max_num_queries(16) as queries:
        assert client.get("/healthz?strict").status_code == 200
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert mail_server.logins == 0
