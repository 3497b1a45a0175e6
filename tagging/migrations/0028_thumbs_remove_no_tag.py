from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tagging", "0027_one_refresh")]

    operations = [migrations.RemoveField("tag", "disliked")]
