import shutil
from types import SimpleNamespace

import pytest
import time_machine
from django.utils import timezone

from movielens.ops.backup import archive, nightly, services
from movielens.ops.jobs import JobStatus
from tagging.common import jobs
from tagging.errors import RefusedError
from tagging.models import JobRun, Movie
from tests.factories import make_movie

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def folder(settings, tmp_path):
    settings.TAGLENS_BACKUPS, settings.TAGLENS_BACKUPS_KEPT = tmp_path / "backups", 2
    return settings.TAGLENS_BACKUPS


@pytest.fixture
def one_table(monkeypatch):
    """Most of a small backup's time goes into finding its tables."""
    monkeypatch.setattr(services.schema, "present_tables", lambda loader: {"tagging_movie": Movie})
    make_movie()


def back_up():
    return jobs.run_job(nightly.JOB, nightly.back_up).result["file"]


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_a_nightly_backup_is_private_and_whole(folder):
    make_movie()
    result = jobs.run_nightly(nightly.JOB, nightly.back_up).result
    path = folder / result["file"]
    assert result["bytes"] == path.stat().st_size
    assert (folder.stat().st_mode & 0o777, path.stat().st_mode & 0o777) == (0o700, 0o600)
    with archive.checked_archive(path) as (_, manifest):
        assert manifest.tables["tagging_movie"].rows == 1


@pytest.mark.django_db(transaction=True)
def test_restoring_a_nightly_backup_does_not_report_its_own_run_as_killed(folder):
    path = folder / jobs.run_nightly(nightly.JOB, nightly.back_up).result["file"]
    with time_machine.travel(timezone.now() + 2 * jobs.PRESUMED_DEAD):
        services.restore(path=path, overwrite=True)
        assert jobs.is_due(nightly.JOB)
        assert not JobStatus(nightly.JOB).failed


def test_the_newest_are_kept_and_whatever_the_admin_put_there(folder, one_table):
    first = back_up()
    lookalike = "taglens-2001-01-01-030000-abcd.zip"
    shutil.copy(folder / first, folder / lookalike)
    second, third = back_up(), back_up()
    assert names(folder) == {lookalike, second, third}

    shutil.copy(folder / lookalike, folder / first)  # fetched back from elsewhere
    fourth = back_up()
    assert names(folder) == {lookalike, first, third, fourth}


def test_the_backup_before_an_upgrade_ages_out_with_the_nightly_ones(settings, tmp_path, one_table):
    settings.TAGLENS_HOME, path = tmp_path, tmp_path / "before-upgrade.zip"
    back_up(), back_up()
    path.write_text("zip")
    back_up()
    assert path.exists()
    back_up()
    assert not path.exists()


def test_each_of_two_machines_with_a_folder_of_its_own_deletes_its_old_ones(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(services, "back_up", lambda path, keep_free: path.write_text("zip"))

    def back_up_on(machine):
        settings.TAGLENS_BACKUPS = tmp_path / machine
        monkeypatch.setattr(nightly.socket, "gethostname", lambda: machine)
        return back_up()

    made = [back_up_on(machine) for machine in "aabbbaa"]
    assert (names(tmp_path / "b"), names(tmp_path / "a")) == (set(made[3:5]), set(made[5:]))


def test_one_that_does_not_read_back_is_not_kept_and_pushes_out_none(folder, one_table, monkeypatch):
    good = {back_up(), back_up()}
    with monkeypatch.context() as faulty_disk:
        faulty_disk.setattr(archive.os, "fsync", lambda file: archive.os.pwrite(file, b"\0\0", 85))
        with pytest.raises(RefusedError, match="could not be read back"):
            back_up()
    assert names(folder) == good
    last_good = JobRun.objects.filter(state="done").latest("pk").result["file"]
    assert {back_up(), last_good} == names(folder)


def test_one_that_was_cut_short_since_does_not_count(folder, one_table):
    good, cut = back_up(), back_up()
    (folder / cut).write_bytes(b"PK")
    back_up()
    assert good in names(folder)


def test_it_stops_before_the_disk_is_full(folder, one_table, monkeypatch):
    good = {back_up(), back_up()}
    free = iter([10**12] * 3)
    monkeypatch.setattr(
        shutil, "disk_usage", lambda path: SimpleNamespace(total=10**12, free=next(free, 10**8))
    )
    with pytest.raises(RefusedError, match="under 500 MB free"):
        back_up()
    assert names(folder) == good


def test_what_a_killed_one_left_is_removed_but_not_an_admins_backup_under_way(folder, one_table, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(archive.tempfile.TemporaryDirectory, "_rmtree", lambda *_, **__: None)
        killed.setattr(services, "save_rows", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            back_up()
        left = names(folder)
        with pytest.raises(ZeroDivisionError):
            services.back_up(path=folder / "mine.zip")
    [admins] = names(folder) - left
    assert left
    assert {back_up(), admins} == names(folder)


def test_a_folder_that_cannot_be_made_is_named(folder):
    folder.write_text("a file")
    with pytest.raises(RefusedError, match=f"Can't keep backups in {folder}"):
        back_up()


def test_keeping_none_turns_them_off(folder, settings):
    settings.TAGLENS_BACKUPS_KEPT = 0
    assert jobs.run_nightly(nightly.JOB, nightly.back_up).result is None
    assert not folder.exists()
