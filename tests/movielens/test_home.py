import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from types import SimpleNamespace

import pytest
from django.core.exceptions import ImproperlyConfigured

from movielens.cli import main
from movielens.home import DEMO_HOME, SITE_HOME, default_home, open_home
from tests.needs import ROOT

STRANGER = 54321  # has no account
DAEMON = 1


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGLENS_HOME", str(tmp_path / "my home"))
    monkeypatch.setattr(sys, "tracebacklimit", 1000, raising=False)  # a refusal lowers it
    return tmp_path / "my home"


def refusal():
    with pytest.raises(ImproperlyConfigured) as refused:
        open_home()
    assert "\n" not in str(refused.value)
    return str(refused.value)


def pretend(monkeypatch, *, owner, user, roots=()):
    """The suite may not be root. .ci/deployed does the same with real users."""
    real = os.stat

    def stat(path, **options):
        found = real(path, **options)
        return os.stat_result((*found[:4], 0 if path in roots else owner, *found[5:]))

    monkeypatch.setattr(os, "stat", stat)
    monkeypatch.setattr(os, "geteuid", lambda: user)


@pytest.mark.parametrize("user", [0, STRANGER])
def test_the_home_of_another_user_is_refused_even_to_root(home, monkeypatch, user):
    pretend(monkeypatch, owner=DAEMON, user=user)
    monkeypatch.setattr(os, "access", lambda path, mode: user == 0)
    assert "Run this as daemon" in refusal()


@pytest.mark.parametrize(("owner", "user"), [(0, STRANGER), (DAEMON, STRANGER), (STRANGER, 0)])
def test_a_volume_that_is_open_to_the_user_is_a_home(home, monkeypatch, owner, user):
    pretend(monkeypatch, owner=owner, user=user)
    assert open_home() == home


def test_root_keeps_its_own_site_in_anothers_folder_but_not_a_mixed_one(home, monkeypatch):
    home.mkdir()
    (home / "secret_key").touch()
    pretend(monkeypatch, owner=DAEMON, user=0, roots=[home / "secret_key"])
    assert open_home() == home
    (home / "db.sqlite3").touch()
    assert "Run this as daemon" in refusal()


@pytest.mark.parametrize("name", ["", "secret_key", "db.sqlite3", "db.sqlite3-wal", "queue"])
def test_what_the_user_cannot_use_is_named_with_its_remedy(home, monkeypatch, name):
    home.mkdir()
    (home / name).touch()
    monkeypatch.setattr(os, "access", lambda path, mode: path != home / name)
    assert f"can't use {home / name}." in refusal()
    assert f"chmod -R u+rwX '{home}'" in refusal()


def test_a_read_only_key_and_a_file_that_is_not_the_sites_stop_nothing(home, monkeypatch):
    home.mkdir()
    (home / "secret_key").touch()
    (home / "lost+found").mkdir()
    monkeypatch.setattr(os, "access", lambda path, mode: path == home or mode == os.R_OK)
    assert open_home() == home


def test_a_home_on_a_read_only_disk_opens(home, monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda path: SimpleNamespace(f_flag=os.ST_RDONLY))
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    assert open_home() == home


def test_a_file_is_no_home(home):
    home.touch()
    assert f"can't make or reach the home {home}" in refusal()


@pytest.mark.parametrize("words", ["--version", "version", "up --version"])
def test_the_version_is_taglenss_own_and_makes_no_home(home, monkeypatch, capsys, words):
    monkeypatch.setattr(sys, "argv", ["taglens", *words.split()])
    main()
    assert capsys.readouterr().out == f"TagLens {version('taglens')}\n"
    assert not home.exists()


def taglens(folder, *arguments):
    """As a newcomer runs it: no home is set, and new files are readable by all."""
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "movielens", *map(str, arguments)]
    return subprocess.check_output(command, cwd=folder, env=environment, umask=0o022, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("words", ["", "--help", "help up", "up -h", "experiment create --help"])
def test_help_makes_no_home(tmp_path, words):
    assert "help" in taglens(tmp_path, *words.split())
    assert not list(tmp_path.iterdir())


def test_help_describes_our_commands_and_leaves_out_djangos(home, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["taglens", "help"])
    main()
    described = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines() if line)
    assert described["backup"] == "Save the whole site to one file"
    assert {"up", "experiment", "train"} < described.keys() and "sqlflush" not in described


@pytest.mark.slow
def test_a_bare_up_opens_the_demo_until_there_is_a_real_site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DATABASE_URL")
    movies = ROOT / "tests" / "cases" / "import" / "movies.csv"
    assert (default_home(["up"]), default_home(["up", "--data=x"])) == (DEMO_HOME, SITE_HOME)
    taglens(tmp_path, "showmigrations")
    assert default_home(["up"]) == DEMO_HOME
    taglens(tmp_path, "import_data", movies, "--dry-run")
    assert default_home(["up"]) == DEMO_HOME
    taglens(tmp_path, "import_data", movies)
    assert default_home(["up", "--host", "192.168.1.20"]) == SITE_HOME
    (SITE_HOME / "db.sqlite3").write_text("damaged" * 100)
    assert default_home(["up"]) == SITE_HOME


@pytest.mark.slow
def test_what_a_command_writes_outside_the_home_is_private(tmp_path):
    taglens(tmp_path, "migrate")
    taglens(tmp_path, "export_data", "copy")
    assert (tmp_path / "copy" / "tags.csv").exists()
    assert [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077] == []


def test_the_sites_files_in_an_older_home_become_private_and_nothing_else_does(home):
    (home / "mail").mkdir(parents=True)
    (home / "notes.txt").touch()
    with closing(sqlite3.connect(home / "db.sqlite3")) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE people (name)")
        paths = [home, *home.iterdir()]
        for path in paths:
            path.chmod(0o755)
        open_home()
        private = {path.name for path in paths if path.stat().st_mode & 0o777 == 0o700}
    assert private == {"mail", "db.sqlite3", "db.sqlite3-wal", "db.sqlite3-shm"}


def test_a_command_ends_quietly_if_nobody_reads_its_output(home):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed:
        command = [sys.executable, "-m", "movielens", "help"]
        done = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE, cwd=ROOT)
    assert (done.returncode, done.stderr) == (1, b"")
