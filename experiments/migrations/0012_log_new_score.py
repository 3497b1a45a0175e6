from typing import Any

from django.db import migrations
from django.utils import timezone


def log_new_score(apps: Any, schema_editor: Any) -> None:
    """A running panel stored its lists at launch, so only a browsing study's arms change."""
    now = timezone.now()
    arms = apps.get_model("experiments", "Arm").objects.filter(
        ranker__in=["concise", "extended"],
        experiment__design="browsing",
        experiment__launched_at__isnull=False,
        experiment__stopped_at=None,
        experiment__finished_at=None,
        experiment__ends_at__gt=now,
    )
    for slug, ranker in arms.values_list("experiment__slug", "ranker").order_by("ranker").distinct():
        apps.get_model("tagging", "AuditEntry").objects.create(
            subject=f"experiment:{slug}",
            action=f"An upgrade to TagLens 0.3.0 changed the formula of {ranker}",
            created_at=now,
        )


class Migration(migrations.Migration):
    dependencies = [("experiments", "0011_host_page"), ("tagging", "0032_one_score")]

    operations = [migrations.RunPython(log_new_score, migrations.RunPython.noop)]
