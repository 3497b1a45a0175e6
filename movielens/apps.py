import sqlite3
from typing import Any

from django.apps import AppConfig, apps
from django.core import checks
from django.core.management import call_command
from django.db import connection, connections
from django.db.backends.signals import connection_created
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate

from tagging.common.outages import set_lock_timeout

OLDEST_SQLITE = (3, 33)  # for UPDATE ... FROM. Django itself refuses a PostgreSQL that is too old.
_EDIT_SYNOPSES = ("view_movie", "view_synopsis", "add_synopsis", "change_synopsis")


class MovielensConfig(AppConfig):
    name = "movielens"

    def ready(self) -> None:
        checks.register(check_versions, "versions")
        connection_created.connect(set_lock_timeout)
        post_migrate.connect(_complete_database, sender=apps.get_app_config("tagging"))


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


def _complete_database(sender: AppConfig, using: str, **kwargs: Any) -> None:
    """Make `migrate` enough: add the cache's table, the two staff groups and any missing search keys."""
    from django.contrib.auth.management import create_permissions
    from django.contrib.auth.models import Group, Permission

    from tagging.common.access import GROUP_PERMISSIONS
    from tagging.search.indexing import reread_titles, update_index

    executor = MigrationExecutor(connections[using])
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return  # after `migrate APP`, tables may be missing
    call_command("createcachetable", database=using, verbosity=0)
    create_permissions(sender, using=using, verbosity=0)
    for name, permission in GROUP_PERMISSIONS.items():
        app_label, codename = permission.split(".")
        group = Group.objects.get_or_create(name=name)[0]
        codenames = [codename, *_EDIT_SYNOPSES]
        group.permissions.add(
            *Permission.objects.filter(content_type__app_label=app_label, codename__in=codenames)
        )
    reread_titles()
    update_index()
