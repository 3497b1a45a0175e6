"""Backing the site up to a file, and restoring it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from movielens.ops.backup import schema
from movielens.ops.backup.archive import Manifest, checked_archive, entry_of, new_archive, write_manifest
from movielens.ops.backup.rows import load_rows, save_rows
from tagging.common.db import execute, fetch, large_cache, snapshot
from tagging.common.exclusive import site_to_itself
from tagging.errors import RefusedError
from tagging.models import JobRun
from tagging.moderation.merging import repair_counters
from tagging.tags.counters import find_differences

_FILLED_BY_MIGRATE = {
    "auth_group",
    "auth_group_permissions",
    "auth_permission",
    "django_content_type",
    "django_migrations",
}


def back_up(*, path: Path | str, keep_free: int = 0) -> dict[str, Any]:
    """Save every table as it stood at one instant. The site may be live, or still await `migrate`."""
    with snapshot():
        created_at = timezone.now().isoformat(timespec="seconds")
        loader = MigrationLoader(connection)
        migrations = _checked(schema.applied_migrations(loader))
        with new_archive(Path(path).expanduser(), keep_free) as archive:
            tables = {}
            for name, model in sorted(schema.present_tables(loader).items()):
                with archive.open(entry_of(name), "w", force_zip64=True) as file:
                    tables[name] = save_rows(model, file)
            manifest = Manifest(created_at, migrations, tables)
            write_manifest(archive, manifest)
    return manifest.summary()


def _checked(migrations: list[schema.Migration]) -> list[schema.Migration]:
    if not migrations:
        raise RefusedError(
            f"There is no site in {settings.TAGLENS_HOME}. Set TAGLENS_HOME to your site's folder."
        )
    if unknown := schema.unknown_migration(migrations):
        raise RefusedError(
            f"A newer release has changed this site's tables (migration {unknown}). "
            "Back it up with that release."
        )
    return migrations


def restore(*, path: Path | str, overwrite: bool = False) -> dict[str, Any]:
    """Load the saved site in one transaction, upgrade it as `migrate` would, and repair its counters."""
    with site_to_itself():
        try:
            with checked_archive(Path(path).expanduser()) as (archive, manifest):
                _replace_site(archive, manifest, overwrite)
        except (RefusedError, DatabaseError) as error:
            raise RefusedError(f"{str(error).strip()}\nNothing was changed.") from error
        ContentType.objects.clear_cache()
        call_command("migrate", verbosity=0)
        cache.clear()
        # A nightly backup holds its own unfinished run, which would otherwise be reported as killed.
        JobRun.objects.filter(state=JobRun.State.RUNNING).update(
            state=JobRun.State.CANCELLED, message="It was under way when the restored backup was made."
        )
        # An import stores its events first and counts them last, and the backup may fall in between.
        with large_cache():
            if any(find_differences()):
                repair_counters()
    return manifest.summary()


def _replace_site(archive: ZipFile, manifest: Manifest, overwrite: bool) -> None:
    if unknown := schema.unknown_migration(manifest.migrations):
        raise RefusedError(f"A newer release made this backup (it has migration {unknown}). Upgrade TagLens.")
    # SQLite changes tables only with its checks off, and can't turn them off inside a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        if not overwrite and _holds_a_site():
            where = settings.TAGLENS_HOME if connection.vendor == "sqlite" else "The database"
            raise RefusedError(
                f"{where} already holds a site. Restore elsewhere, or pass --overwrite to replace it."
            )
        tables = schema.rebuild_tables(manifest.migrations)
        if odd := sorted(tables.keys() ^ manifest.tables.keys()):
            raise RefusedError(
                f"The backup's tables are not those that its migrations make: {', '.join(odd)}."
            )
        with _foreign_keys_checked_afterwards(list(tables)):
            for name, model in tables.items():
                try:
                    with archive.open(entry_of(name)) as file:
                        load_rows(model, manifest.tables[name], file)
                except (DatabaseError, LookupError, TypeError, ValidationError, ValueError) as error:
                    raise RefusedError(f"The backup's table {name} can't be loaded: {error}") from error


def _holds_a_site() -> bool:
    names = set(schema.site_table_names()) - _FILLED_BY_MIGRATE
    return any(fetch(f"SELECT 1 FROM {connection.ops.quote_name(name)} LIMIT 1") for name in names)


@contextmanager
def _foreign_keys_checked_afterwards(tables: list[str]) -> Iterator[None]:
    if connection.vendor == "sqlite":
        yield
        connection.check_constraints(tables)
        return
    # PostgreSQL would queue a check for each of millions of rows. A new constraint is checked in one join.
    keys = fetch(
        """SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint
           WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])""",
        tables,
    )
    for table, name, _ in keys:
        execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    yield
    execute(f"ANALYZE {', '.join(map(connection.ops.quote_name, tables))}")
    for table, name, definition in keys:
        execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
