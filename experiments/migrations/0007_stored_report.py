from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("experiments", "0006_suspensions")]

    operations = [
        # Its rows were derived from the exposures, which stay.
        migrations.DeleteModel("ExposureCount"),
        migrations.RenameModel("FrozenReport", "StoredReport"),
        migrations.AddField(
            "StoredReport",
            "raters",
            models.JSONField(
                default=list, help_text="The busiest raters' ids, thumbs and ups, until frozen."
            ),
        ),
    ]
