from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tagging", "0036_posters"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="application",
            index=models.Index(fields=["member", "id"], name="application_latest"),
        ),
        migrations.AddIndex(
            model_name="thumb",
            index=models.Index(fields=["member", "id"], name="thumb_latest"),
        ),
    ]
