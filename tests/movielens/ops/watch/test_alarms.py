"""Mail to the admins, through a real mail server."""

import errno
import logging
import smtplib

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command

from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment, Exposure
from experiments.serving.services import show_tags
from movielens.environment import addresses
from movielens.models import Note
from movielens.ops.watch import errors, ledger, rounds, tasks
from movielens.tasks import catch_up
from tagging import clock
from tagging.common import jobs
from tagging.common.access import RESEARCHERS
from tagging.models import JobRun
from tests.factories import make_member, make_movie, make_running_experiment
from tests.watching import (
    database_down,
    fill_disk,
    forget_this_process,
    later,
    make_well,
    raising,
)


@pytest.fixture
def mailed(mail_server):
    def mailed(count_studies=True):
        """The subjects that one round sends."""
        before = len(mail_server.messages)
        rounds.make_round(count_studies=count_studies)
        return mail_server.subjects()[before:]

    return mailed


@pytest.fixture
def failing(client, monkeypatch):
    """A client of a web process."""
    for name in errors.LOGGERS:
        monkeypatch.setattr(logging.getLogger(name), "handlers", [errors.ErrorCatcher(logging.ERROR)])
    client.raise_request_exception = False
    return client


def fail(job, words=""):
    with pytest.raises(KeyError):
        jobs.run_job(job, raising(KeyError(words)))


def text_of(server):
    return server.messages[-1].get_content()


def test_a_well_site_mails_nothing(mailed):
    make_running_experiment()
    assert mailed() == []


def test_a_failed_backup_is_mailed_once_a_day_across_restarts_until_it_succeeds(mailed, mail_server):
    fail("backup", "participant-5f3a")
    assert mailed() == ["Backup: the job failed"]
    assert "(KeyError)" in text_of(mail_server) and "5f3a" not in text_of(mail_server)
    assert "http://127.0.0.1:8000/dashboard/" in text_of(mail_server)
    forget_this_process()
    for hours, subjects in [(23, []), (24.1, ["Backup: the job failed"])]:
        with later(hours=hours):
            make_well(), fail("backup")
            assert mailed() == subjects
    with later(hours=49):
        make_well()
        assert mailed() == []


def test_a_job_that_failed_once_and_is_not_run_again_gets_no_reminder(mailed):
    fail("evaluate")
    assert mailed() == ["Evaluation: the job failed"]
    with later(days=2):
        make_well()
        assert mailed() == []


def test_another_machine_does_not_mail_it_again(mailed, settings, tmp_path_factory):
    fail("train")
    assert len(mailed()) == 1
    settings.TAGLENS_HOME = tmp_path_factory.mktemp("other")
    forget_this_process()
    assert mailed() == []


def test_the_web_process_alone_mails_a_stopped_worker_and_its_missing_jobs(mailed):
    with later(hours=27):
        assert mailed(count_studies=False) == []
        with later(minutes=3):
            assert mailed(count_studies=False) == ["Background jobs have stopped", "Nightly jobs are overdue"]


def test_a_site_that_was_switched_off_mails_nothing_if_its_worker_comes_back_too(mailed):
    with later(days=3):
        assert mailed() == []
        with later(minutes=2):
            make_well()
            assert mailed() == []


def test_a_new_sites_jobs_may_wait_for_each_other(mailed):
    def train(run):
        mailed()
        with later(minutes=3):
            JobRun.objects.update(alive_at=clock.now())
            return mailed()

    JobRun.objects.all().delete()
    assert jobs.run_nightly("train", train).result == []


@pytest.mark.parametrize("refusal", [("RCPT", "ann@example.org"), ("DATA", "ann@example.org")])
def test_a_mail_that_was_not_taken_is_tried_again_but_not_at_once(mailed, mail_server, client, refusal):
    mail_server.replies[refusal] = "451 Later"
    fail("train")
    assert mailed() == mailed() == [] and mail_server.logins == 1
    assert client.get("/healthz").json()["mail"] == "down"
    mail_server.replies.clear()
    with later(minutes=3):
        assert mailed() == ["Training: the job failed"]
        assert client.get("/healthz").json()["mail"] == "ok"


def test_a_server_that_delivers_but_does_not_confirm_gets_two_copies_a_day(mailed, monkeypatch):
    deliver = smtplib.SMTP.data

    def time_out(*arguments):
        deliver(*arguments)
        raise smtplib.SMTPServerDisconnected("timed out")

    monkeypatch.setattr(smtplib.SMTP, "data", time_out)
    fail("evaluate")
    for minutes, copies in [(0, 1), (3, 1), (6, 0), (9, 0)]:
        with later(minutes=minutes):
            make_well()
            assert mailed() == ["Evaluation: the job failed"] * copies


@pytest.mark.parametrize("part", ["find_trouble", "with_reports"])
def test_a_fault_in_the_watch_itself_is_mailed(mailed, mail_server, monkeypatch, part):
    monkeypatch.setattr(rounds, part, raising(KeyError()))
    assert (mailed(), mailed()) == (["An unexpected error"], [])
    assert "met KeyError in movielens.ops.watch.rounds." in text_of(mail_server)


def test_a_500_is_mailed_once_with_its_place_and_no_secret(mailed, mail_server, failing, monkeypatch):
    monkeypatch.setattr("movielens.pages.panel.get_object_or_404", raising(KeyError("hunter2")))
    failing.cookies["sessionid"] = "hunter2"
    for _ in range(3):
        assert failing.get("/join/hunter2/task/hunter2/?pid=hunter2").status_code == 500
    assert mail_server.logins == 0
    assert (mailed(), mailed()) == (["An unexpected error"], [])
    assert "/join/<slug:slug>/task/<slug:key>/ met KeyError in movielens.pages.panel." in text_of(mail_server)
    assert "hunter2" not in mail_server.messages[0].as_string()
    failing.force_login(make_member(group=RESEARCHERS).user)
    assert "met KeyError" in failing.get("/dashboard/").text


def test_a_500_of_the_api_is_mailed_and_a_monitors_503_or_a_404_is_not(mailed, failing, monkeypatch):
    Note.objects.all().delete()
    assert [failing.get(path).status_code for path in ("/healthz?strict", "/nowhere/")] == [503, 404]
    assert mailed() == []
    monkeypatch.setattr("movielens.api.guards.HourlyThrottle.allow_request", raising(KeyError()))
    failing.force_login(make_member().user)
    assert failing.get("/api/v1/movies/1/").status_code == 500
    assert mailed() == ["An unexpected error"]


def test_an_outage_is_one_kind_of_error_wherever_it_strikes(mailed, mail_server, failing, monkeypatch):
    full = raising(OSError(errno.ENOSPC, "No space left on device"))
    monkeypatch.setattr("movielens.pages.panel.get_object_or_404", full)
    monkeypatch.setattr("movielens.pages.browse.get_object_or_404", full)
    assert [failing.get(path).status_code for path in ("/join/a/task/b/", "/movies/1/")] == [503, 503]
    assert mailed() == ["An unexpected error"] and "The disk is full." in text_of(mail_server)


def test_a_task_that_fails_is_mailed_as_a_job_or_as_an_error_but_not_as_both(mailed, monkeypatch):
    monkeypatch.setattr("movielens.tasks.forget_past_counts", raising(KeyError()))
    for work in (catch_up.run, lambda: jobs.run_job("train", raising(KeyError()))):
        with pytest.raises(KeyError) as caught:
            work()
        tasks._note_failure(catch_up, caught.value)
    assert mailed() == ["Training: the job failed", "An unexpected error"]


def test_the_days_mail_is_bounded_and_errors_leave_room_for_the_rest(mailoutbox):
    for number in range(15):
        errors.catch(type(f"Error{number}", (Exception,), {})(), "A request")
        rounds.make_round(count_studies=False)
    assert len(mailoutbox) == rounds.MOST_A_DAY_FOR_ERRORS
    for number in range(15):
        fail(f"job{number}")
    rounds.make_round(count_studies=False)
    assert len(mailoutbox) == rounds.MOST_A_DAY
    with later(hours=25):
        make_well()
        rounds.make_round(count_studies=False)
    assert len(mailoutbox) == len({(each.subject, each.body) for each in mailoutbox}) == 25


def test_superusers_are_told_once_that_the_database_is_down(mailed, mail_server, settings):
    settings.TAGLENS_ADMINS = []
    User.objects.create_superuser("root", "root@example.org")
    User.objects.create_superuser("gone", "gone@example.org", is_active=False)
    User.objects.create_superuser("nameless")
    User.objects.create_user("staff", "staff@example.org", is_staff=True)
    assert mailed() == []
    for subjects in (["The database is down"], []):
        forget_this_process()
        with database_down():
            assert mailed() == []
            with later(minutes=3):
                assert mailed() == subjects
    assert mail_server.recipients() == ["root@example.org"] and "hunter2" not in text_of(mail_server)


def test_where_nothing_can_be_recorded_a_restarting_process_does_not_flood(mailed, settings, monkeypatch):
    fill_disk(monkeypatch, settings.TAGLENS_HOME)
    ledger.folder().touch()  # so no folder can be made
    with database_down():
        for _ in range(3):
            forget_this_process()
            assert mailed() == []
        with later(minutes=3):
            assert (mailed(), mailed()) == (["The database is down", "A disk is full"], [])


def test_a_studys_health_alarm_is_mailed_without_its_numbers(mailed, mail_server, client):
    study, member = make_running_experiment(), make_member()
    show_tags(movies=[make_movie(tags={"a": 1}) for _ in range(15)], viewer=member, page=Exposure.Page.SEARCH)
    study.arms.filter(position=0).update(weight=1_000)
    assert mailed(count_studies=False) == []
    assert (mailed(), mailed()) == (["“study” has a health alarm"], [])
    assert "Sample ratio" in text_of(mail_server) and "assignments" not in text_of(mail_server)
    client.force_login(make_member(group=RESEARCHERS).user)
    assert "assignments, which their weights" in client.get("/dashboard/").context["trouble"][0].detail


def test_a_study_that_paused_itself_is_mailed(mailed):
    make_running_experiment(["gone", "random"])
    lifecycle.pause_if_an_arm_is_missing()
    assert mailed() == ["“study” paused itself"]


def test_a_studys_end_is_mailed_once_and_not_if_it_was_long_ago(mailed, mail_server):
    study = make_running_experiment()
    Experiment.objects.update(name="Two\nlines")
    with later(days=100):
        make_well()
        assert mailed() == []
    for days, subjects in [(91.1, ["“Two lines” has ended"]), (93, [])]:
        with later(days=days):
            make_well()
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
    settings.TAGLENS_URL = "https://tags.example.org"
    client.force_login(make_member(group=RESEARCHERS).user)
    assert "Nobody is mailed about trouble" in client.get("/dashboard/").text
