"""Mail to the admins, through a real mail server."""

import errno

import pytest
import time_machine
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db import OperationalError
from django.utils import timezone

from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment, Exposure
from experiments.serving.services import show_tags
from movielens import tasks
from movielens.environment import addresses
from movielens.models import Note
from movielens.ops.monitoring import alerts
from tagging.common import jobs
from tagging.common.access import RESEARCHERS
from tagging.models import JobRun
from tests.factories import make_member, make_movie, make_running_experiment
from tests.watching import database_down, fill_disk, later, make_healthy, raising


@pytest.fixture
def mailed(mail_server):
    def mailed():
        """The subjects that one run of the command sends."""
        before = len(mail_server.messages)
        call_command("mail_problems")
        return mail_server.subjects()[before:]

    return mailed


@pytest.fixture
def failing(client):
    client.raise_request_exception = False
    return client


def fail(job, words=""):
    with pytest.raises(KeyError):
        jobs.run_job(job, raising(KeyError(words)))


def text_of(server):
    return server.messages[-1].get_content()


def test_a_healthy_site_mails_nothing(mailed):
    make_running_experiment()
    assert mailed() == []


def test_a_failed_backup_is_mailed_once_a_day_until_it_succeeds(mailed, mail_server):
    fail("backup", "participant-5f3a")
    assert mailed() == ["Backup: the job failed"]
    assert "5f3a" not in text_of(mail_server)
    assert "http://127.0.0.1:8000/dashboard/" in text_of(mail_server)
    for hours, subjects in [(23, []), (24.1, ["Backup: the job failed"])]:
        with later(hours=hours):
            make_healthy(), fail("backup")
            assert mailed() == subjects
    with later(hours=49):
        make_healthy()
        assert mailed() == []


def test_a_job_that_failed_once_and_is_not_run_again_gets_no_reminder(mailed):
    fail("evaluate")
    assert mailed() == ["Evaluation: the job failed"]
    with later(days=2):
        make_healthy()
        assert mailed() == []


def test_a_stopped_worker_is_mailed_with_a_reminder_each_day(mailed):
    for minutes, count in [(4, 0), (6, 1), (12, 0), (25 * 60, 1)]:
        with later(minutes=minutes):
            assert mailed() == ["Background jobs have stopped"] * count


def test_a_site_that_was_switched_off_mails_nothing_when_its_worker_is_back(mail_server):
    with later(days=3):
        tasks.mail_problems()
    assert mail_server.subjects() == []


def test_a_nightly_job_that_hangs_is_mailed(mailed):
    def hang(run):
        with later(hours=27):
            JobRun.objects.update(alive_at=timezone.now())
            return mailed()

    assert jobs.run_job("train", hang).result == ["Nightly jobs are overdue"]


def test_a_disk_that_is_nearly_full_is_mailed(mailed, settings, monkeypatch):
    fill_disk(monkeypatch, settings.TAGLENS_HOME)
    assert (mailed(), mailed()) == (["A disk is full"], [])


@pytest.mark.parametrize("refusal", [("RCPT", "ann@example.org"), ("DATA", "ann@example.org")])
def test_a_mail_that_was_not_taken_is_tried_again(mailed, mail_server, client, refusal):
    mail_server.replies[refusal] = "451 Later"
    fail("train")
    assert mailed() == []
    assert client.get("/healthz").json()["mail"] == "down"
    mail_server.replies.clear()
    with later(minutes=3):
        assert mailed() == ["Training: the job failed"]
        assert client.get("/healthz").json()["mail"] == "ok"


def test_a_500_is_mailed_once_with_its_stack_and_no_secret(mail_server, failing, monkeypatch, settings):
    monkeypatch.setattr("movielens.pages.panel.get_object_or_404", raising(KeyError("hunter2")))
    failing.cookies["sessionid"] = settings.CELERY_RESULT_BACKEND = "hunter2"
    for _ in range(3):
        assert failing.post("/join/hunter2/task/hunter2/?pid=hunter2", {"a": "hunter2"}).status_code == 500
    [subject] = mail_server.subjects()
    assert subject.startswith("ERROR: KeyError in movielens.pages.panel.")
    assert "panel.py" in text_of(mail_server) and "hunter2" not in text_of(mail_server)


def test_a_500_of_the_api_is_mailed_and_a_monitors_503_or_a_404_is_not(mail_server, failing, monkeypatch):
    Note.objects.all().delete()
    assert [failing.get(path).status_code for path in ("/healthz?strict", "/nowhere/")] == [503, 404]
    assert mail_server.subjects() == []
    monkeypatch.setattr("movielens.api.guards.HourlyThrottle.allow_request", raising(KeyError()))
    failing.force_login(make_member().user)
    assert failing.get("/api/v1/movies/1/").status_code == 500
    assert len(mail_server.subjects()) == 1


def test_an_outage_is_one_kind_of_error_wherever_it_strikes(mail_server, failing, monkeypatch):
    full = raising(OSError(errno.ENOSPC, "No space left on device"))
    monkeypatch.setattr("movielens.pages.panel.get_object_or_404", full)
    monkeypatch.setattr("movielens.api.guards.HourlyThrottle.allow_request", full)
    failing.force_login(make_member().user)
    assert [failing.get(path).status_code for path in ("/join/a/task/b/", "/api/v1/movies/1/")] == [503, 503]
    assert mail_server.subjects() == ["ERROR: The disk is full"]


def test_a_task_that_fails_is_mailed_without_the_errors_text(mail_server, monkeypatch):
    monkeypatch.setattr("movielens.tasks.forget_past_counts", raising(KeyError("hunter2")))
    tasks.catch_up.apply(throw=False)
    assert mail_server.subjects() == ["ERROR: KeyError in movielens.tasks.catch_up"]
    assert "hunter2" not in text_of(mail_server)


def test_only_a_few_kinds_of_error_are_mailed_in_a_day():
    for hours in (0, 25):
        with later(hours=hours):
            claims = [alerts.claim_error_mail(f"Error{number}") for number in [0, *range(15)]]
        assert claims == [True, False] + [True] * 9 + [False] * 5


def test_without_named_admins_the_active_superusers_are_mailed(mailed, mail_server, settings):
    settings.TAGLENS_ADMINS = []
    User.objects.create_superuser("root", "root@example.org")
    User.objects.create_superuser("gone", "gone@example.org", is_active=False)
    User.objects.create_superuser("nameless")
    User.objects.create_user("staff", "staff@example.org", is_staff=True)
    fail("train")
    assert len(mailed()) == 1 and mail_server.recipients() == ["root@example.org"]


def test_a_database_that_is_down_is_mailed_once_an_hour(mailed, mail_server):
    subjects = []
    for minutes in range(2, 122, 5):
        instant = timezone.now().replace(hour=minutes // 60, minute=minutes % 60)
        with time_machine.travel(instant), database_down():
            subjects += mailed()
    assert subjects == ["The database is down"] * 2 and "hunter2" not in text_of(mail_server)


def test_a_database_that_refuses_writes_is_mailed_to_its_superusers(
    mailed, mail_server, settings, monkeypatch
):
    settings.TAGLENS_ADMINS = []
    User.objects.create_superuser("root", "root@example.org")
    monkeypatch.setattr(Note, "write", raising(OperationalError("database or disk is full")))
    with time_machine.travel(timezone.now().replace(minute=1)):
        assert mailed() == ["The database is down"]
    assert mail_server.recipients() == ["root@example.org"]


def test_a_studys_health_alarm_is_mailed_without_its_numbers(mailed, mail_server, client):
    study, member = make_running_experiment(), make_member()
    show_tags(movies=[make_movie(tags={"a": 1}) for _ in range(15)], viewer=member, page=Exposure.Page.SEARCH)
    study.arms.filter(position=0).update(weight=1_000)
    assert (mailed(), mailed()) == (["“study” has a health alarm"], [])
    assert "Sample ratio" in text_of(mail_server) and "assignments" not in text_of(mail_server)
    client.force_login(make_member(group=RESEARCHERS).user)
    assert "assignments, which their weights" in client.get("/dashboard/").context["problems"][0].detail


def test_a_study_that_paused_itself_is_mailed(mailed):
    make_running_experiment(["gone", "random"])
    lifecycle.pause_if_an_arm_is_missing()
    assert mailed() == ["“study” paused itself"]


def test_a_studys_end_is_mailed_once_and_not_if_it_was_long_ago(mailed, mail_server):
    study = make_running_experiment()
    Experiment.objects.update(name="Two\nlines")
    with later(days=100):
        make_healthy()
        assert mailed() == []
    for days, subjects in [(91.1, ["“Two lines” has ended"]), (93, [])]:
        with later(days=days):
            make_healthy()
            assert mailed() == subjects
    assert study.get_absolute_url() in text_of(mail_server)


def test_a_test_mail_reaches_the_admins_or_says_why_not(mail_server, settings):
    call_command("sendtestemail", "--admins")
    assert mail_server.recipients() == ["ann@example.org"]
    mail_server.password = "changed"
    with pytest.raises(CommandError, match="refused the login"):
        call_command("sendtestemail", "--admins")
    settings.TAGLENS_ADMINS = []
    with pytest.raises(CommandError, match="Set TAGLENS_ADMINS"):
        call_command("sendtestemail", "--admins")


def test_the_admins_addresses_are_checked(monkeypatch):
    monkeypatch.setenv("TAGLENS_ADMINS", " ann@example.org, bo@localhost,")
    assert addresses("TAGLENS_ADMINS") == ["ann@example.org", "bo@localhost"]
    monkeypatch.setenv("TAGLENS_ADMINS", "ann@example.org bo@example.org")
    with pytest.raises(ImproperlyConfigured, match="Write TAGLENS_ADMINS as"):
        addresses("TAGLENS_ADMINS")


def test_a_public_site_that_can_mail_nobody_says_so(client, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
    settings.TAGLENS_URL = "https://tags.example.org"
    client.force_login(make_member(group=RESEARCHERS).user)
    assert "Nobody is mailed about problems" in client.get("/dashboard/").text
