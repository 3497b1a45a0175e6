from typing import Any

from django.db import migrations


def call_acronyms_synonyms(apps: Any, schema_editor: Any) -> None:
    """The rule for acronyms is gone. What it found stays until the next refresh."""
    apps.get_model("tagging", "Repeat").objects.filter(rule="acronym").update(rule="synonym")


class Migration(migrations.Migration):
    dependencies = [("tagging", "0029_any_catalogue")]

    operations = [
        migrations.RemoveField("movietag", "names_genre"),
        migrations.RunPython(call_acronyms_synonyms, migrations.RunPython.noop),
    ]
