from typing import Any

from django.db import migrations, models
from django.utils import timezone


def mark_running_panels_as_seen(apps: Any, schema_editor: Any) -> None:
    """Earlier releases showed a running panel's differences. A panel that has filled keeps its test."""
    now = timezone.now()
    apps.get_model("experiments", "Experiment").objects.using(schema_editor.connection.alias).filter(
        design="panel", launched_at__isnull=False, starts_at__lte=now, filled_at=None, finished_at=None
    ).update(looked_at=models.F("starts_at"))


class Migration(migrations.Migration):
    dependencies = [("experiments", "0007_stored_report")]

    operations = [
        migrations.AddField(
            "Experiment",
            "looked_at",
            models.DateTimeField(
                blank=True, help_text="When a running panel's differences were first shown.", null=True
            ),
        ),
        migrations.RunPython(mark_running_panels_as_seen, migrations.RunPython.noop),
    ]
