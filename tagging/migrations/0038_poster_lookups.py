import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tagging", "0037_index_latest_events"),
    ]

    operations = [
        migrations.CreateModel(
            name="PosterLookup",
            fields=[
                (
                    "movie",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="tagging.movie",
                    ),
                ),
                (
                    "film_id",
                    models.PositiveBigIntegerField(help_text="Its TMDB id at the time, or else its IMDb id."),
                ),
                ("found", models.BooleanField()),
                ("looked_up_at", models.DateTimeField()),
            ],
        ),
    ]
