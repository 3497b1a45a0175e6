import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tagging", "0024_name_evaluated_versions"),
    ]

    operations = [
        migrations.AddField(
            model_name="moderationact",
            name="merged_from",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tagging.tag",
            ),
        ),
        migrations.AddField(
            model_name="moderationact",
            name="record_version",
            field=models.PositiveSmallIntegerField(
                db_default=0,
                default=0,
                help_text="Of what a merge stored for its undoing; 0 if it stored nothing.",
            ),
        ),
        migrations.AddField(
            model_name="tag",
            name="first_merged_into",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tagging.tag",
            ),
        ),
        migrations.AddField(
            model_name="tagreport",
            name="merged_from",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tagging.tag",
            ),
        ),
        migrations.AddField(
            model_name="tagsearch",
            name="merged_from",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tagging.tag",
            ),
        ),
        migrations.AlterField(
            model_name="moderationact",
            name="other",
            field=models.ForeignKey(
                help_text="In an act on two tags.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tagging.tag",
            ),
        ),
        migrations.AlterField(
            model_name="moderationact",
            name="tag",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tagging.tag"
            ),
        ),
        migrations.CreateModel(
            name="MergedEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(help_text="The name of its model.", max_length=20)),
                (
                    "columns",
                    models.JSONField(
                        help_text="Its other columns. A migration that changes one changes it here."
                    ),
                ),
                (
                    "left_out_with",
                    models.ForeignKey(
                        db_index=False,
                        help_text="The filing label whose merge took it off the site, if one did.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tagging.tag",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tagging.member",
                    ),
                ),
                (
                    "movie",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tagging.movie",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        help_text="The one that it was made on.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tagging.tag",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["member", "movie", "kind"], name="merged_of_member")],
            },
        ),
    ]
