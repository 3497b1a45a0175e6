"""A made-up app stands in for TagLens's own, whose later migrations are not written yet."""

from importlib import invalidate_caches

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from movielens.ops.backup.services import back_up, restore
from tagging.common.db import execute, fetch

FIELDS = '[("id", models.AutoField(primary_key=True)), ("text", models.TextField())]'
CREATE = f'migrations.CreateModel("Note", {FIELDS})'
RENAME = 'migrations.RenameField("Note", "text", "body")'
CONVERT = 'migrations.RunSQL("UPDATE notes_note SET body = UPPER(body)")'


def test_a_backup_restores_after_its_tables_changed_and_its_migrations_were_squashed(
    tmp_path, settings, monkeypatch, move_to_new_database
):
    def add_migration(name, operations, links=""):
        (folder / f"{name}.py").write_text(
            "from django.db import migrations, models\n"
            f"class Migration(migrations.Migration):\n    operations = [{operations}]\n    {links}\n"
        )
        invalidate_caches()

    folder = tmp_path / "notes" / "migrations"
    folder.mkdir(parents=True)
    for package in (folder, folder.parent):
        (package / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    settings.INSTALLED_APPS = [*settings.INSTALLED_APPS, "notes"]
    add_migration("first", CREATE)
    move_to_new_database("sqlite")
    MigrationExecutor(connection).migrate([("notes", "first")])
    execute("INSERT INTO notes_note (text) VALUES ('kept')")

    add_migration("second", RENAME, 'dependencies = [("notes", "first")]')
    add_migration(
        "both", CREATE.replace("text", "body"), 'replaces = [("notes", "first"), ("notes", "second")]'
    )
    add_migration("third", CONVERT, 'dependencies = [("notes", "both")]')
    assert back_up(path=tmp_path / "site.zip")["rows"] == {"notes_note": 1}
    move_to_new_database("sqlite")
    restore(path=tmp_path / "site.zip")
    assert fetch("SELECT id, body FROM notes_note") == [(1, "KEPT")]
