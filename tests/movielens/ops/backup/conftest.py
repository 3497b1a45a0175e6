from contextlib import ExitStack
from uuid import uuid4

import environ
import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import ConnectionHandler, connections

from tests.live import run_sql
from tests.needs import service_url


@pytest.fixture
def move_to_new_database(db, tmp_path):
    """From the call on, the test runs on an empty database: "sqlite" or "postgresql"."""
    with ExitStack() as undo:

        def move(vendor):
            name = f"t{uuid4().hex}"
            if vendor == "sqlite":
                config = {"ENGINE": "django.db.backends.sqlite3", "NAME": tmp_path / name}
            else:
                server = service_url("TEST_POSTGRES_URL")
                run_sql(server, f"CREATE DATABASE {name}")
                undo.callback(run_sql, server, f"DROP DATABASE {name}")
                config = environ.Env.db_url_config(server) | {"NAME": name}
            undo.callback(ContentType.objects.clear_cache)
            undo.callback(connections.__setitem__, "default", connections["default"])
            connections["default"] = ConnectionHandler({"default": config})["default"]
            undo.callback(connections["default"].close)

        yield move
