"""Looking at a whole site, and running commands on it in processes of their own."""

import os
import subprocess
import sys
from urllib.parse import urlsplit

from django.apps import apps
from django.db import connection

from tests.needs import ROOT


def every_row():
    return {
        model._meta.db_table: [
            [bytes(value) if isinstance(value, memoryview) else value for value in row]
            for row in model._base_manager.order_by("pk").values_list()
        ]
        for model in apps.get_models(include_auto_created=True)
    }


def start_command(*arguments, **environment):
    """On the test database, which needs a transactional test, unless DATABASE_URL is given."""
    name = connection.settings_dict["NAME"]
    server = urlsplit(os.environ["DATABASE_URL"])
    url = f"sqlite:///{name}" if connection.vendor == "sqlite" else server._replace(path=name).geturl()
    return subprocess.Popen(
        [sys.executable, ROOT / "manage.py", *map(str, arguments)],
        env=os.environ | {"DJANGO_SETTINGS_MODULE": "movielens.settings", "DATABASE_URL": url} | environment,
        stdout=subprocess.PIPE,
        text=True,
    )
