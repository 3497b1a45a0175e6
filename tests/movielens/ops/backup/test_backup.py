import errno
import time
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from movielens.ops.backup import services
from movielens.ops.backup.services import back_up, restore
from tagging.errors import RefusedError
from tagging.models import Application, Member, Thumb
from tagging.tags.services import apply_tag, store_thumb
from tests.factories import make_movie
from tests.sites import start_command

pytestmark = pytest.mark.django_db


def tag_and_thumb(movie, name="dark"):
    member = Member.objects.create()
    tag = apply_tag(member=member, movie=movie, name=name)
    store_thumb(member=member, movie=movie, tag=tag, value=Thumb.UP)


@pytest.mark.django_db(transaction=True)
def test_a_backup_taken_while_members_write_restores_with_right_counters(tmp_path):
    movie, written = make_movie(), 0
    with start_command("backup", tmp_path / "site.zip") as process:
        while process.poll() is None:
            tag_and_thumb(movie, f"tag {written % 5}")
            written += 1
            # At full speed only while the file is being written.
            time.sleep(0 if any(tmp_path.glob(".unfinished*")) else 0.05)
    assert process.returncode == 0
    restore(path=tmp_path / "site.zip", overwrite=True)
    assert 0 < Application.objects.count() < written
    call_command("check_counters")


@pytest.mark.django_db(transaction=True)
def test_a_write_between_two_tables_neither_waits_nor_gets_in(tmp_path, monkeypatch):
    movie, save_rows = make_movie(), services.save_rows

    def write_elsewhere():
        tag_and_thumb(movie)
        connection.close()

    def save_and_write(model, file):
        if model._meta.db_table == "tagging_member":
            with ThreadPoolExecutor() as thread:
                thread.submit(write_elsewhere).result()
        return save_rows(model, file)

    monkeypatch.setattr(services, "save_rows", save_and_write)
    saved = back_up(path=tmp_path / "site.zip")["rows"]
    assert (saved["tagging_thumb"], Thumb.objects.count()) == (0, 1)


def test_a_backup_that_fails_leaves_the_earlier_one(tmp_path, monkeypatch):
    def disk_full(model, file):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "site.zip"
    with ZipFile(path, "w") as earlier:
        earlier.writestr("backup.json", "earlier")
    monkeypatch.setattr(services, "save_rows", disk_full)
    with pytest.raises(RefusedError, match="No space left"):
        back_up(path=path)
    assert list(tmp_path.iterdir()) == [path]
    assert ZipFile(path).read("backup.json") == b"earlier"


def test_a_backup_replaces_no_other_kind_of_file(tmp_path):
    (tmp_path / "tags.csv").write_text("mine")
    with pytest.raises(RefusedError, match="is not a TagLens backup"):
        back_up(path=tmp_path / "tags.csv")
    assert (tmp_path / "tags.csv").read_text() == "mine"


def test_a_site_of_a_newer_release_is_refused_rather_than_saved_in_part(tmp_path):
    MigrationRecorder(connection).record_applied("tagging", "9999_later")
    with pytest.raises(RefusedError, match="newer release"):
        back_up(path=tmp_path / "site.zip")


def test_a_home_without_a_site_is_not_saved(tmp_path, move_to_new_database):
    move_to_new_database("sqlite")
    with pytest.raises(RefusedError, match="There is no site"):
        back_up(path=tmp_path / "site.zip")
