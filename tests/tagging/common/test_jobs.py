import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.utils import timezone

from tagging import clock
from tagging.common import jobs
from tagging.common.site import update_site
from tagging.models import JobRun

pytestmark = pytest.mark.django_db
NIGHT = datetime(2026, 3, 2, 3, 0, tzinfo=UTC)


def fail(run):
    raise ZeroDivisionError


def test_a_nightly_job_runs_once_a_night_however_often_it_is_delivered():
    for hours in (0, 0, 5, 23.9, 24, 24):
        with clock.at(NIGHT + timedelta(hours=hours)):
            jobs.run_nightly("job", lambda run: "done")
    assert [(run.night.day, run.result) for run in JobRun.objects.order_by("pk")] == [
        (2, "done"),
        (3, "done"),
    ]


def test_a_failing_nightly_job_is_recorded_and_given_up_on_until_the_next_night():
    with clock.at(NIGHT):
        for _ in range(jobs.NIGHTLY_TRIES):
            with pytest.raises(ZeroDivisionError):
                jobs.run_nightly("job", fail)
        assert not jobs.is_due("job")
    assert set(JobRun.objects.values_list("state", "message")) == {
        ("failed", "It met an unexpected error (ZeroDivisionError).")
    }
    with clock.at(NIGHT + timedelta(days=1)):
        assert jobs.is_due("job")


def test_a_job_cannot_run_twice_at_once():
    with pytest.raises(jobs.JobBusyError):
        jobs.run_job("job", lambda run: jobs.run_job("job", fail))


def test_a_run_that_went_silent_shows_as_killed_and_frees_the_lock():
    long_ago = timezone.now() - 2 * jobs.PRESUMED_DEAD
    JobRun.objects.create(job="job", state="running", started_at=long_ago, alive_at=long_ago)
    jobs.run_job("job", lambda run: None)
    assert list(JobRun.objects.order_by("pk").values_list("state", flat=True)) == ["killed", "done"]


def test_a_queued_run_is_served_once_with_its_options():
    jobs.queue_job("job", {"size": 3})
    with pytest.raises(jobs.JobBusyError):
        jobs.queue_job("job")
    assert jobs.run_queued("job", lambda run: run.options["size"]).result == 3
    assert jobs.run_queued("job", fail) is None


@pytest.mark.django_db(transaction=True)
def test_two_requests_at_once_queue_one_run(monkeypatch):
    update_site()
    # Holds each request between its look at the queue and its write.
    monkeypatch.setattr(clock, "now", lambda: time.sleep(0.2) or NIGHT)

    def request(_):
        with closing(connection), suppress(jobs.JobBusyError):
            jobs.queue_job("job")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(request, range(2)))
    assert JobRun.objects.count() == 1
