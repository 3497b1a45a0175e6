from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tagging", "0030_fewer_choosing_rules"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="tagsearch",
            index=models.Index(fields=["created_at"], name="search_time"),
        ),
    ]
