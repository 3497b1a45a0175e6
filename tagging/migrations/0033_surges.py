import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tagging", "0032_one_score"),
    ]

    operations = [
        migrations.AlterField(
            model_name="moderationact",
            name="kind",
            field=models.CharField(
                choices=[
                    ("spoiler", "Marked as a spoiler"),
                    ("hide-on-movie", "Hidden"),
                    ("hide-everywhere", "Hidden everywhere"),
                    ("dismiss", "Dismissed"),
                    ("rename", "Renamed"),
                    ("merge", "Merged"),
                    ("filing", "Marked as a filing label"),
                    ("not-filing", "Marked as no filing label"),
                    ("repeat", "Marked as repeats"),
                    ("not-repeat", "Marked as different"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Push",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField()),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tagging.member"
                    ),
                ),
                (
                    "settled_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tagging.moderationact",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tagging.tag"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "pushes",
            },
        ),
    ]
