from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tagging", "0028_thumbs_remove_no_tag"),
    ]

    operations = [
        migrations.AddField(
            model_name="movie",
            name="item_id",
            field=models.CharField(db_default="", default="", editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="movie",
            name="url",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="URL"),
        ),
        migrations.AddField(
            model_name="site",
            name="about_films",
            field=models.BooleanField(db_default=True, default=True, help_text="Set by its first catalogue."),
        ),
        migrations.AddField(
            model_name="site",
            name="item_plural",
            field=models.CharField(blank=True, db_default="", default="", max_length=30),
        ),
        migrations.AddField(
            model_name="site",
            name="item_singular",
            field=models.CharField(blank=True, db_default="", default="", max_length=30),
        ),
        migrations.AlterField(
            model_name="movie",
            name="year",
            field=models.SmallIntegerField(blank=True, null=True),
        ),
    ]
