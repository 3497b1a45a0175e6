from typing import Any

from django.db import migrations, models


def delete_shortlists(apps: Any, schema_editor: Any) -> None:
    """The shortlists relied on the columns that go. Pages score every tag until the refresh has run."""
    apps.get_model("tagging", "Shortlist").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("tagging", "0026_link_earlier_merges")]

    operations = [
        migrations.DeleteModel("LastRefresh"),
        migrations.RemoveIndex("tag", "tag_changed"),
        migrations.RemoveIndex("movietag", "pair_changed"),
        migrations.RemoveField("tag", "unseen_changes"),
        migrations.RemoveField("tag", "renamed"),
        migrations.RemoveField("movietag", "unseen_changes"),
        migrations.RemoveField("movietag", "retagged"),
        migrations.RemoveField("shortlist", "within_reach"),
        migrations.AddField("shortlist", "last_application_id", models.BigIntegerField(default=0)),
        migrations.AddField("shortlist", "last_thumb_id", models.BigIntegerField(default=0)),
        migrations.RunPython(delete_shortlists, migrations.RunPython.noop),
    ]
