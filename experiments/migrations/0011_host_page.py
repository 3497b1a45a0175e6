from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0010_instructed_checks"),
    ]

    operations = [
        migrations.AlterField(
            model_name="creditedthumb",
            name="page",
            field=models.CharField(
                choices=[
                    ("search", "Search"),
                    ("movie", "Movie"),
                    ("tag", "Tag"),
                    ("api-search", "API search"),
                    ("api-movie", "API movie"),
                    ("panel", "Panel"),
                    ("host", "Host site"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="exposure",
            name="page",
            field=models.CharField(
                choices=[
                    ("search", "Search"),
                    ("movie", "Movie"),
                    ("tag", "Tag"),
                    ("api-search", "API search"),
                    ("api-movie", "API movie"),
                    ("panel", "Panel"),
                    ("host", "Host site"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="frozenthumb",
            name="page",
            field=models.CharField(
                choices=[
                    ("search", "Search"),
                    ("movie", "Movie"),
                    ("tag", "Tag"),
                    ("api-search", "API search"),
                    ("api-movie", "API movie"),
                    ("panel", "Panel"),
                    ("host", "Host site"),
                ],
                max_length=10,
            ),
        ),
    ]
