from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.db.models.functions import Replace


def update_panels(apps: Any, schema_editor: Any) -> None:
    """A draft gets the new checks, so its debrief changes."""
    panels = apps.get_model("experiments", "Panel").objects
    # A class's draft goes on admitting guests too. Its code may be one that we made up, not a recruiter's.
    panels.filter(~models.Q(preregistration="") | models.Q(return_url="")).update(guests=True)
    old_checks = models.Value(" A few came from unrelated movies, as attention checks.")
    panels.filter(preregistration="").update(
        debrief=Replace("debrief", old_checks, output_field=models.TextField())
    )
    apps.get_model("experiments", "PoolMovie").objects.filter(panel__preregistration="").update(
        check_ids=None
    )


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0009_finalised_at"),
        ("tagging", "0028_thumbs_remove_no_tag"),
    ]

    operations = [
        migrations.AddField(
            model_name="judgement",
            name="expected",
            field=models.CharField(
                blank=True,
                choices=[("up", "Yes"), ("down", "No"), ("cant-tell", "Can’t tell")],
                help_text="What a check, which has no tag, asks for.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="panel",
            name="guests",
            field=models.BooleanField(
                blank=True, help_text="Whether it needs no id. None: unless a code or link is set.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="judgement",
            name="tag",
            field=models.ForeignKey(
                help_text="As drawn: it follows no merge.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tagging.tag",
            ),
        ),
        migrations.AlterField(
            model_name="panel",
            name="hold_minutes",
            field=models.PositiveSmallIntegerField(help_text="Who is silent so long is listed as timed out."),
        ),
        migrations.AlterField(
            model_name="poolmovie",
            name="check_ids",
            field=models.JSONField(
                help_text="Only in a panel that preregistered tags of unrelated movies as its checks.",
                null=True,
            ),
        ),
        migrations.RunPython(update_panels, migrations.RunPython.noop),
    ]
