"""The system check of the database's kind and version."""

import sqlite3
from typing import Any

from django.core import checks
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
