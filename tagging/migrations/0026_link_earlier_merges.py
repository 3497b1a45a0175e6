"""Link each earlier merge in the log to the tag that it took away, so that its name can be freed."""

from typing import Any

from django.db import migrations
from django.utils import timezone


def link_merges(apps: Any, schema_editor: Any) -> None:
    acts = apps.get_model("tagging", "ModerationAct").objects.filter(undone_at=None)
    merged = apps.get_model("tagging", "Tag").objects.exclude(merged_into=None).select_related("merged_into")
    aliases = {tag.name: tag for tag in merged.order_by("pk")}
    # Renaming a tag to one of its aliases gave that alias the tag's old name.
    renamed_from = dict(acts.filter(kind="rename").values_list("new_name", "name"))
    gone = set()
    for merge in acts.filter(kind="merge"):
        if source := aliases.get(merge.name) or aliases.get(renamed_from.get(merge.name)):
            gone.add(source.name)
            # The merge itself, and the acts on the source that it moved to the target.
            acts.filter(tag=merge.tag_id, name=merge.name, pk__lte=merge.pk).update(merged_from=source)

    # An import logged no merges. Undoing a renaming frees its name, unless that tag was merged afterwards.
    renamed = {old for new, old in renamed_from.items() if new not in gone}
    for name, tag in aliases.items():
        if name not in gone and name not in renamed:
            target = tag.merged_into
            acts.create(
                kind="merge",
                tag=target,
                merged_from=tag,
                name=name,
                new_name=target.name,
                created_at=timezone.now(),
            )


class Migration(migrations.Migration):
    dependencies = [("tagging", "0025_undo_merges")]

    operations = [migrations.RunPython(link_merges, migrations.RunPython.noop)]
