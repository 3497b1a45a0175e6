from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tagging", "0033_surges")]

    operations = [
        migrations.AddField(
            model_name="site",
            name="has_host",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Set by its first host key."
            ),
        ),
    ]
