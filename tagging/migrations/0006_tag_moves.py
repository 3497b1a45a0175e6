from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tagging", "0005_shortlists")]

    operations = [
        migrations.AddField(
            model_name="tag",
            name="moves",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AddIndex(
            model_name="tag",
            index=models.Index(condition=models.Q(("moves__gt", 0)), fields=["id"], name="tag_moved"),
        ),
    ]
