"""System checks of the database's version and, for a public site, of the sender's address."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.checks import Error
from django.core.mail.message import sanitize_address
from django.db import NotSupportedError, connection

Version = tuple[int, ...]

OLDEST_SQLITE = (3, 33)  # for UPDATE ... FROM
OLDEST_POSTGRESQL = (14,)  # as for Django

_OTHER_SQLITE = (
    "Python brings its own SQLite or uses the system's: install TagLens with a Python that has a newer one, "
    "such as conda-forge's, or set DATABASE_URL to a PostgreSQL database. "
    "`taglens backup --skip-checks FILE` saves an existing site."
)


def check_versions(databases: Sequence[str] | None = None, **kwargs: Any) -> list[Error]:
    """It connects to PostgreSQL only if the command passes `databases`."""
    errors: list[Error] = []
    if connection.vendor == "sqlite":
        errors += _check_sqlite()
    elif connection.vendor != "postgresql":
        message = f"TagLens runs on SQLite or PostgreSQL, not on {connection.display_name}."
        hint = "Set DATABASE_URL to a PostgreSQL database, or unset it for SQLite."
        errors.append(Error(message, hint, id="taglens.E005"))
    elif databases:
        errors += _check_postgresql()
    return errors


def check_sender(**kwargs: Any) -> list[checks.Warning]:
    if not settings.EMAIL_BACKEND.endswith("smtp.EmailBackend"):
        return []
    try:
        sender = sanitize_address(settings.DEFAULT_FROM_EMAIL, "utf-8")
    except ValueError:
        sender = ""
    if "." in sender.partition("@")[2]:
        return []
    message = f"Mail servers are likely to refuse the sender “{settings.DEFAULT_FROM_EMAIL}”."
    hint = (
        "Set TAGLENS_FROM_EMAIL to an address that your mail server may send from, "
        "such as TagLens <taglens@example.org>. Put a name that has a comma in double quotes."
    )
    return [checks.Warning(message, hint, id="taglens.W010")]


def _check_sqlite() -> Iterator[Error]:
    if (found := sqlite3.sqlite_version_info) < OLDEST_SQLITE:
        yield Error(_too_old("SQLite", found, OLDEST_SQLITE), _OTHER_SQLITE, id="taglens.E002")
    elif not _sqlite_has_json():
        message = "TagLens needs SQLite's JSON functions, and this SQLite was built without them."
        yield Error(message, _OTHER_SQLITE, id="taglens.E003")


def _sqlite_has_json() -> bool:
    with closing(sqlite3.connect(":memory:")) as database, suppress(sqlite3.OperationalError):
        database.execute("SELECT json_valid('1')")
        return True
    return False


def _check_postgresql() -> Iterator[Error]:
    # Django refuses an old server without advice, but leaves the connection open.
    with suppress(NotSupportedError):
        connection.ensure_connection()
    if (found := connection.get_database_version()) < OLDEST_POSTGRESQL:
        hint = "Upgrade the server, or set DATABASE_URL to a newer one."
        yield Error(_too_old("PostgreSQL", found, OLDEST_POSTGRESQL), hint, id="taglens.E004")


def _too_old(name: str, found: Version, oldest: Version) -> str:
    return f"TagLens needs {name} {_dotted(oldest)} or newer, and this is {_dotted(found)}."


def _dotted(version: Version) -> str:
    return ".".join(map(str, version))
