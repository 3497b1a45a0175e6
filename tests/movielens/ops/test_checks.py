import sqlite3
import sys
from unittest import mock

import pytest
from django.core.management import call_command
from django.core.management.base import SystemCheckError
from django.db import NotSupportedError, connection

from movielens import cli
from movielens.apps import check_versions
from tests.live import free_port

COMMANDS = [["up"], ["migrate"], ["rank"], ["import_data", "folder"], ["experiment", "list"]]


def refusal(*words):
    """As from a shell: `call_command` skips the checks unless told."""
    with pytest.raises(SystemCheckError) as refused:
        call_command(*words, skip_checks=False)
    return str(refused.value)


@pytest.fixture
def old_postgresql(monkeypatch):
    """Django refuses it on connecting."""
    monkeypatch.setattr(connection, "vendor", "postgresql")
    refused = NotSupportedError("PostgreSQL 14 or later is required (found 13.23).")
    monkeypatch.setattr(connection, "ensure_connection", mock.Mock(side_effect=refused))


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
@pytest.mark.django_db
def test_an_old_sqlite_stops_a_command_with_advice(words, monkeypatch):
    monkeypatch.setattr(connection, "vendor", "sqlite")
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 32, 3))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.32.3")
    message = refusal(*words)
    assert "needs SQLite 3.33 or newer, and this is 3.32.3" in message
    assert "set DATABASE_URL" in message


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_an_old_postgresql_stops_a_command_with_djangos_message(words, old_postgresql, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["taglens", *words, *[f"--port={free_port()}"] * (words == ["up"])])
    with pytest.raises(SystemExit, match="PostgreSQL 14 or later is required"):
        cli.main()


def test_another_kind_of_database_is_refused(monkeypatch):
    monkeypatch.setattr(connection, "vendor", "mysql")
    message = refusal("rank")
    assert "runs on SQLite or PostgreSQL" in message


@pytest.mark.parametrize(("vendor", "version"), [("sqlite", (3, 33, 0)), ("postgresql", (3, 7, 17))])
def test_the_oldest_sqlite_passes_and_an_older_one_does_not_matter_on_postgresql(
    vendor, version, monkeypatch
):
    monkeypatch.setattr(connection, "vendor", vendor)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    assert check_versions() == []


def test_a_command_that_uses_no_database_does_not_connect(old_postgresql, tmp_path):
    dump = tmp_path / "dump.xml"
    page = (
        "<page><title>Cat</title><ns>0</ns><id>1</id><revision><id>1</id><text>Pet</text></revision></page>"
    )
    dump.write_text(
        f'<mediawiki><siteinfo><namespaces><namespace key="0" /></namespaces></siteinfo>{page}</mediawiki>'
    )
    call_command("build_wikipedia_index", dump, tmp_path / "index", skip_checks=False)
    assert (tmp_path / "index").exists()
    connection.ensure_connection.assert_not_called()
