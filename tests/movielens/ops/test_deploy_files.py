"""That deploy/ and docs/configure.md keep up with the code. .ci/deployed runs them."""

import logging
import re
import shlex
from io import StringIO
from pathlib import Path

import pytest
from django.test import Client

from movielens.ops import processes
from tests.needs import ROOT

# A server has more processes than a laptop, and lets requests finish when it stops.
OWN_TO_EACH = ("--workers=", "--graceful-timeout=", "--log-level=")


def variables_read():
    """Every whole string in the settings and the home that has the form of one of our variables."""
    source = "".join((ROOT / "movielens" / name).read_text() for name in ("settings.py", "home.py"))
    return set(re.findall(r'\(\s*"([A-Z]+_[A-Z_]+)"[,)]', source)) - {"HTTP_X_FORWARDED_PROTO"}


def test_the_table_of_settings_has_every_variable_that_is_read_and_no_other():
    first_column = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/configure.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", "".join(first_column))) == variables_read()


def test_the_environment_file_names_only_variables_that_are_read():
    named = re.findall(r"^#?(\w+)='", (ROOT / "deploy/environment").read_text(), re.MULTILINE)
    assert "DATABASE_URL" in named
    assert set(named) <= variables_read()


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("path", "status"), [("/join/a/task/SECRET/", 500), ("/accounts/signup/SECRET/", 403)]
)
def test_the_log_names_a_refused_or_failed_page_without_its_key(path, status, monkeypatch):
    [console] = [handler for handler in logging.getLogger().handlers if handler.name == "console"]
    monkeypatch.setattr(console, "stream", log := StringIO())
    monkeypatch.setattr("movielens.pages.panel._participant", lambda slug, key: 1 / 0)
    client = Client(enforce_csrf_checks=True, raise_request_exception=False)
    assert client.post(path).status_code == status
    assert "/..." in log.getvalue() and "SECRET" not in log.getvalue()


@pytest.mark.parametrize("name", ["web", "worker", "beat", "mail-problems"])
def test_a_unit_runs_the_command_that_up_runs(name, settings):
    settings.TAGLENS_HOME = Path("/var/lib/taglens")
    [of_up] = [each["command"][2:] for each in processes.programs("127.0.0.1", 8000) if each["name"] == name]
    unit = (ROOT / f"deploy/systemd/taglens-{name}.service").read_text()
    program, *options = shlex.split(re.search(r"^ExecStart=(.*)", unit, re.MULTILINE)[1])

    def shared(words):
        return [word for word in words if not word.startswith(OWN_TO_EACH)]

    assert shared([Path(program).name.replace("taglens", "movielens"), *options]) == shared(of_up)
