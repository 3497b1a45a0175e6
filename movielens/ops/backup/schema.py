"""The tables as a given set of migrations defines them, which may differ from the current models.

A restore replays the backup's migrations, so a released migration must never be edited or deleted.
"""

from collections.abc import Iterable

from django.apps import apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState
from django.db.models import Model

from tagging.common.db import execute

Migration = tuple[str, str]
Tables = dict[str, type[Model]]


def applied_migrations(loader: MigrationLoader) -> list[Migration]:
    """Leaves out the migrations of apps that are no longer installed."""
    return sorted(key for key in loader.applied_migrations if key[0] in loader.migrated_apps)


def unknown_migration(migrations: Iterable[Migration]) -> str | None:
    """The first of these migrations that only a newer release has."""
    on_disk = MigrationLoader(None).disk_migrations
    known = {*on_disk, *(key for migration in on_disk.values() for key in migration.replaces)}
    return next((".".join(key) for key in migrations if key not in known), None)


def present_tables(loader: MigrationLoader) -> Tables:
    return _tables(loader.graph.make_state(_applied_nodes(loader), real_apps=loader.unmigrated_apps))


def site_table_names() -> list[str]:
    """The site's tables, from any release. A PostgreSQL database may hold other programs' tables too."""
    with_tables = {model._meta.app_label for model in apps.get_models()}
    prefixes = tuple(f"{app}_" for app in ("django", *with_tables))
    return [name for name in connection.introspection.table_names() if name.startswith(prefixes)]


def rebuild_tables(migrations: Iterable[Migration]) -> Tables:
    """Replace the site's tables with the empty ones that these migrations make."""
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    for name in site_table_names():
        execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(name)}{cascade}")
    # Recorded first, so that the loader chooses between squashed and original ones as on the saved site.
    recorder = MigrationRecorder(connection)
    for app, name in migrations:
        recorder.record_applied(app, name)
    loader = MigrationLoader(connection)
    state = ProjectState(real_apps=loader.unmigrated_apps)
    for key in dict.fromkeys(
        key for node in _applied_nodes(loader) for key in loader.graph.forwards_plan(node)
    ):
        with connection.schema_editor() as editor:
            state = loader.graph.nodes[key].apply(state, editor)
    return _tables(state)


def _applied_nodes(loader: MigrationLoader) -> list[Migration]:
    return sorted(key for key in loader.applied_migrations if key in loader.graph.nodes)


def _tables(state: ProjectState) -> Tables:
    state.clear_delayed_apps_cache()
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.can_migrate(connection)}
