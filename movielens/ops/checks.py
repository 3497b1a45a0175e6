"""System checks of the database's version and, for a public site, of the sender's address."""

import sqlite3
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.mail.message import sanitize_address
from django.db import connection

OLDEST_SQLITE = (3, 33)  # for UPDATE ... FROM. Django itself refuses a PostgreSQL that is too old.


def check_versions(**kwargs: Any) -> list[checks.Error]:
    if connection.vendor not in ("sqlite", "postgresql"):
        message = f"TagLens runs on SQLite or PostgreSQL, not on {connection.display_name}."
        return [checks.Error(message, "Change or unset DATABASE_URL.", id="taglens.E005")]
    if connection.vendor == "sqlite" and sqlite3.sqlite_version_info < OLDEST_SQLITE:
        message = f"TagLens needs SQLite 3.33 or newer, and this is {sqlite3.sqlite_version}."
        hint = (
            "Use a Python that has a newer SQLite, or set DATABASE_URL to a PostgreSQL database. "
            "`taglens backup --skip-checks FILE` saves an existing site."
        )
        return [checks.Error(message, hint, id="taglens.E002")]
    return []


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
