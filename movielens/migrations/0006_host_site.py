import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("movielens", "0005_notes"),
        ("tagging", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Erasure",
            fields=[
                (
                    "digest",
                    models.CharField(
                        help_text="A keyed hash of the user's id.",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="HostKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=50)),
                ("digest", models.CharField(help_text="The key's SHA-256.", max_length=64, unique=True)),
                (
                    "source",
                    models.CharField(
                        help_text="The members' source that the host's user ids are of.", max_length=100
                    ),
                ),
                ("created_at", models.DateTimeField()),
                ("revoked_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("revoked_at", None)), fields=("name",), name="one_host_key"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="HostEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=6)),
                ("value", models.SmallIntegerField(help_text="Of a thumb.")),
                ("at", models.DateTimeField()),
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
                        db_index=False,
                        help_text="As named. Merges don't change it.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tagging.tag",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["member", "movie"], name="host_event_pair")],
            },
        ),
    ]
