import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tagging", "0035_spelling_keys"),
    ]

    operations = [
        migrations.CreateModel(
            name="Poster",
            fields=[
                (
                    "movie",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="poster",
                        serialize=False,
                        to="tagging.movie",
                    ),
                ),
                ("webp", models.BinaryField()),
                ("credit", models.TextField(blank=True)),
                (
                    "fetched_at",
                    models.DateTimeField(db_index=True, help_text="Set if it came from TMDB.", null=True),
                ),
            ],
        ),
        migrations.AddField(
            model_name="movie",
            name="image",
            field=models.CharField(db_default="", default="", editable=False, max_length=32),
        ),
    ]
