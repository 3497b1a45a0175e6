import re

import pytest
import requests

from movielens.tasks import NIGHTLY, catch_up
from tests.live import kill
from tests.processes.clients import call, signed_in
from tests.processes.community import TOKENS

LIVE_MODELS = "SELECT id FROM tagging_trainedmodel WHERE live ORDER BY id"
NEVER = str(10**7)


def deliveries(site, task):
    """By name, since beat also sends Celery's own clean-up task."""
    return len(re.findall(rf"Task {task.name}\[[-\w]+\] succeeded", site.log.read_text()))


@pytest.mark.parametrize("broker", ["files", "redis"])
def test_beat_has_real_workers_run_each_nightly_job_once_though_it_is_delivered_twice(broker, request):
    variables = {"CELERY_BROKER_URL": request.getfixturevalue("redis").url} if broker == "redis" else {}
    site = request.getfixturevalue("make_site")(TAGLENS_JOB_SECONDS=NEVER, **variables)
    site.worker("--loglevel=INFO"), site.worker("--loglevel=INFO")
    site.start("tests.processes.beat_for_a_day")
    site.wait_until(lambda: deliveries(site, catch_up))
    for task in NIGHTLY.values():
        site.start("celery", "--app=movielens", "call", task.name)
    site.wait_until(lambda: all(deliveries(site, task) == 2 for task in NIGHTLY.values()))
    assert {job: site.runs(job) for job in NIGHTLY} == {job: ["done"] for job in NIGHTLY}
    assert len(site.sql(LIVE_MODELS)) == len(site.sql("SELECT id FROM tagging_trainedmodel")) == 5
    assert len(site.sql("SELECT DISTINCT arm_id FROM experiments_dailyprecision")) == 3
    site.run("check_counters")


def test_a_worker_killed_while_training_changes_no_model_and_its_run_is_made_up(make_site):
    site = make_site()
    site.run("train")
    before = site.sql(LIVE_MODELS)
    worker, _ = site.worker("--include=tests.processes.stalling"), site.beat()
    site.wait_until((site.home / "stalled").exists)
    kill(worker)
    assert site.sql(LIVE_MODELS) == before

    site.sql("UPDATE tagging_jobrun SET alive_at = '2020-01-01 00:00:00'")  # rather than wait out its silence
    site.worker()
    site.wait_until(lambda: site.runs("train") == ["done", "killed", "done"])
    site.run("check_counters")


def test_pages_and_thumbs_work_while_the_broker_is_down_and_jobs_catch_up(redis, make_site):
    site = make_site(CELERY_BROKER_URL=redis.url)
    site.web(), site.worker("--loglevel=INFO"), site.beat()
    site.wait_until(lambda: site.health()["status"] == "ok")
    site.finish_backlog()  # a spare message for the night's training would start the queued one
    redis.stop()

    tag = call(site, TOKENS[0], "GET", "movies/1/").json()["tags"][0]["id"]
    assert call(site, TOKENS[0], "PUT", f"movies/1/tags/{tag}/thumb/", value="up").status_code == 200
    assert signed_in(site, "researcher")("/dashboard/rankers/", act="train").status_code == 200
    assert site.health()["broker"] == "down"
    assert [requests.get(f"{site.url}/healthz{mode}").status_code for mode in ("", "?strict")] == [200, 503]
    assert site.runs("train") == ["done", "queued"]

    redis.start()
    site.wait_until(lambda: site.runs("train") == ["done", "done"])
    site.run("check_counters")
