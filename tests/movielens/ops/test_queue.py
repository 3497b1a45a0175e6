import errno
import os
import shutil
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from queue import Empty

import pytest
from celery import Celery
from django.utils import timezone
from kombu.exceptions import OperationalError

from movielens.celery import app as site_app
from movielens.ops import beat
from movielens.tasks import NIGHTLY


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "queue"


@pytest.fixture
def app(folder):
    """The site's broker, but not eager, and in a folder of its own."""
    with Celery(set_as_current=False, fixups=[]) as app:
        app.conf.broker_url = site_app.conf.broker_url
        app.conf.broker_transport = site_app.conf.broker_transport
        app.conf.broker_transport_options = {"folder": str(folder)}
        yield app


def take(app, most=1_000):
    headers = []
    with app.connection_for_read() as connection, suppress(Empty):
        while len(headers) < most:
            headers.append(connection.default_channel._get("celery")["headers"])
    return headers


def taken_tasks(app):
    return [headers["task"] for headers in take(app)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:100],
        lambda content: bytes(len(content)),
        lambda content: b"\xff\xfe",
        lambda content: b"{}",
        lambda content: content.replace(b"delivery_tag", b"delivery_tog"),
    ],
)
def test_a_damaged_message_is_dropped_and_the_others_arrive_in_order(app, folder, damage):
    for name in ("damaged", "first", "second"):
        app.send_task(name)
    oldest = min(folder.iterdir())
    oldest.write_bytes(damage(oldest.read_bytes()))
    assert taken_tasks(app) == ["first", "second"]
    assert not any(folder.iterdir())


def test_nothing_else_in_the_folder_matters_nor_that_it_is_gone(app, folder):
    (folder / "control").mkdir(parents=True)
    (folder / "control" / "celery.exchange").touch()
    (folder / "0.celery.msg").mkdir()
    os.mkfifo(folder / "1.celery.msg")
    app.send_task("first")
    assert taken_tasks(app) == ["first"]
    shutil.rmtree(folder)
    assert taken_tasks(app) == []
    app.send_task("second")
    assert taken_tasks(app) == ["second"]


def test_a_full_disk_leaves_no_file_and_beat_goes_on(app, folder, monkeypatch, caplog):
    def disk_full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(OperationalError, match="No space left"):
        app.send_task("first", retry=False)
    scheduler = beat.Scheduler(app)
    scheduler.apply_entry(scheduler.add(name="tick", task="tick", schedule=120, options={"retry": False}))
    assert caplog.messages[-1].startswith("A tick was not sent.")
    assert not any(folder.iterdir())


def test_beat_sends_nothing_while_its_ticks_wait_and_goes_on_once_they_are_taken(app, folder, caplog):
    scheduler = beat.Scheduler(app)
    tick = scheduler.add(name="tick", task="tick", schedule=120)
    for _ in range(beat.MAX_WAITING + 5):
        scheduler.apply_entry(tick)
    assert len(take(app, 5)) == 5
    scheduler.apply_entry(tick)
    assert len(take(app)) == beat.MAX_WAITING - 5
    scheduler.apply_entry(tick)
    assert taken_tasks(app) == ["tick"]
    assert sum("wait for a worker" in message for message in caplog.messages) == 1


def test_what_catch_up_sends_expires(app, monkeypatch):
    monkeypatch.setitem(site_app.conf, "CELERY_TASK_ALWAYS_EAGER", False)
    with app.connection_for_write() as connection:
        for task in NIGHTLY.values():
            task.apply_async(connection=connection)
    lives = [datetime.fromisoformat(headers["expires"]) - timezone.now() for headers in take(app)]
    assert len(lives) == len(NIGHTLY)
    assert all(timedelta() < life <= timedelta(hours=1) for life in lives)
