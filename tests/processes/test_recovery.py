import os
import signal
import subprocess

import pytest
from redis import Redis

from movielens.ops.beat import MAX_WAITING
from tests.live import running

REFRESHES = "SELECT max(id) FROM tagging_jobrun WHERE job = 'refresh' AND state = 'done'"


def children(parent):
    return {pid for pid, its_parent in running().items() if its_parent == parent}


def started_by(up, word):
    commands = {pid: subprocess.getoutput(f"ps -ww -o args= -p {pid}").split() for pid in children(up.pid)}
    return next((pid for pid, command in commands.items() if word in command), None)


def wait_for_a_tick(site):
    before = site.sql(REFRESHES)
    site.sql("UPDATE tagging_site SET refreshed_for = ''")
    site.wait_until(lambda: site.sql(REFRESHES) != before)


def test_up_outlives_damaged_queue_files_and_the_death_of_its_worker_and_beat(make_site):
    site = make_site()
    (site.home / "queue" / "control").mkdir(parents=True)
    for name in ("queue/1.celery.msg", "queue/control/celery.exchange", "beat", "beat.db", "beat.dat"):
        (site.home / name).touch()
    up = site.up()
    assert "is running" in site.run("restore", "site.zip", status=1)
    wait_for_a_tick(site)
    (site.home / "queue" / "2.celery.msg").write_text('{"body": ')
    wait_for_a_tick(site)
    assert "will restart" not in site.log.read_text()

    worker, beat = started_by(up, "worker"), started_by(up, "beat")
    pool = site.wait_until(lambda: children(worker))  # they are replaced after a large job
    os.kill(worker, signal.SIGKILL), os.kill(beat, signal.SIGKILL)
    site.wait_until(lambda: pool.isdisjoint(running()))
    wait_for_a_tick(site)

    family = children(up.pid) | {pid for child in children(up.pid) for pid in children(child)}
    assert {started_by(up, "worker"), started_by(up, "beat")}.isdisjoint({None, worker, beat})
    up.send_signal(signal.SIGINT)
    assert up.wait() == 0
    site.wait_until(lambda: family.isdisjoint(running()))


@pytest.mark.parametrize("broker", ["files", "redis"])
def test_ticks_do_not_pile_up_without_a_worker(broker, request):
    url = request.getfixturevalue("redis").url if broker == "redis" else ""
    site = request.getfixturevalue("make_site")(CELERY_BROKER_URL=url)
    site.beat()
    site.wait_until(lambda: "wait for a worker" in site.log.read_text())
    waiting = Redis.from_url(url).llen("celery") if url else len(list((site.home / "queue").iterdir()))
    assert waiting == MAX_WAITING
    site.worker()
    wait_for_a_tick(site)
    wait_for_a_tick(site)
