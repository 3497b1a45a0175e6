from typing import Any

from django.db import migrations, models
from django.utils import timezone


def finalise_half_frozen_panels(apps: Any, schema_editor: Any) -> None:
    """A panel that had begun to freeze can't be changed, or its copied rows would not fit its logs."""
    copied = apps.get_model("experiments", "FrozenExposures").objects.values("experiment")
    panels = apps.get_model("experiments", "Experiment").objects.filter(design="panel", finished_at=None)
    panels.filter(pk__in=copied).update(finalised_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("experiments", "0008_looked_at")]

    operations = [
        migrations.AddField(
            model_name="experiment",
            name="finalised_at",
            field=models.DateTimeField(blank=True, help_text="When its researcher finalised it.", null=True),
        ),
        migrations.RunPython(finalise_half_frozen_panels, migrations.RunPython.noop),
    ]
