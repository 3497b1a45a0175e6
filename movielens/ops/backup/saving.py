from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from movielens.ops.backup import schema
from movielens.ops.backup.archive import Manifest, entry_of, new_archive, write_manifest
from movielens.ops.backup.rows import save_rows
from tagging.common.db import snapshot
from tagging.errors import RefusedError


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
