from typing import Any

from django.db import migrations, models
from django.utils import timezone


def retire_the_old_formulas(apps: Any, schema_editor: Any) -> None:
    """Their versions stay on record, but `concise` and `extended` go back to the shipped model."""
    rankers = ["concise", "extended"]
    versions = apps.get_model("tagging", "TrainedModel").objects.filter(ranker__in=rankers, score_file=None)
    for model in versions.filter(live=True):
        apps.get_model("tagging", "AuditEntry").objects.create(
            subject=f"ranker:{model.ranker}",
            action=f"Withdrew {model.ranker} v{model.version}",
            reason="An upgrade replaced the formula that it was made for.",
            created_at=timezone.now(),
        )
    versions.update(live=False, pinned=False, live_order=0)
    apps.get_model("tagging", "Shortlist").objects.filter(ranker__in=rankers).delete()
    apps.get_model("tagging", "Tag").objects.exclude(favour=0).update(favour=0)
    apps.get_model("tagging", "Site").objects.update(refreshed_for="")


class Migration(migrations.Migration):
    dependencies = [
        ("tagging", "0031_index_searches_by_time"),
    ]

    operations = [
        migrations.CreateModel(
            name="StoredTextPrior",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("weights", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="movietag",
            name="app_weight",
            field=models.FloatField(db_default=1, default=1, editable=False),
        ),
        migrations.AddField(
            model_name="movietag",
            name="down_weight",
            field=models.FloatField(db_default=1, default=1, editable=False),
        ),
        migrations.AddField(
            model_name="movietag",
            name="up_weight",
            field=models.FloatField(db_default=1, default=1, editable=False),
        ),
        migrations.AddField(
            model_name="tag",
            name="apps_per_user",
            field=models.FloatField(editable=False, null=True),
        ),
        migrations.RunPython(retire_the_old_formulas, migrations.RunPython.noop),
    ]
