"""Parse titles again on a site from before the search keys, whose rules for titles were different."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef

from tagging.common.batching import batched
from tagging.common.db import update_rows
from tagging.text.titles import parse_title


def reread_titles(apps: Any, schema_editor: Any) -> None:
    Movie = apps.get_model("tagging", "Movie")
    keys = apps.get_model("tagging", "TitleKey").objects.filter(owner=OuterRef("pk"))
    unindexed = Movie.objects.exclude(Exists(keys))
    for batch in batched(unindexed.values_list("pk", "listed_title"), 2_000):
        titles = [(pk, parse_title(listed)) for pk, listed in batch]
        rows = [(pk, new.name, " · ".join(new.other_names), new.year, new.search_text) for pk, new in titles]
        update_rows(Movie, ["title", "other_titles", "year", "search_text"], rows)


class Migration(migrations.Migration):
    dependencies = [("tagging", "0026_link_earlier_merges")]

    operations = [migrations.RunPython(reread_titles, migrations.RunPython.noop)]
