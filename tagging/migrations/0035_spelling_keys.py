from django.db import migrations


class Migration(migrations.Migration):
    """`migrate` then builds the tags' keys again, with those of their spellings."""

    dependencies = [("tagging", "0034_has_host")]

    operations = [migrations.RunSQL("DELETE FROM tagging_tagkey", migrations.RunSQL.noop)]
