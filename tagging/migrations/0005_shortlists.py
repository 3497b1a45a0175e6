import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tagging", "0004_suggestions")]

    operations = [
        migrations.AddField(
            model_name="movietag",
            name="moves",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AddIndex(
            model_name="movietag",
            index=models.Index(
                condition=models.Q(("hidden", True), ("spoiler", True), _connector="OR"),
                fields=["movie"],
                name="pair_flagged",
            ),
        ),
        migrations.AddIndex(
            model_name="movietag",
            index=models.Index(condition=models.Q(("moves__gt", 0)), fields=["movie"], name="pair_moved"),
        ),
        migrations.AddIndex(
            model_name="tag", index=models.Index(fields=["-num_users", "key"], name="tag_most_used")
        ),
        migrations.CreateModel(
            name="Shortlist",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ranker", models.CharField(max_length=50)),
                (
                    "version",
                    models.PositiveIntegerField(help_text="Of the ranker's model; 0 if it has none."),
                ),
                ("pair_ids", models.TextField(help_text="Ids of movie tags, between spaces.")),
                ("floor_score", models.FloatField(help_text="Of the best tag left out.")),
                ("floor_noise", models.FloatField(help_text="Its tie-break.")),
                (
                    "movie",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tagging.movie",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("movie", "ranker"), name="one_shortlist")]
            },
        ),
    ]
