"""Finds or creates the members and tags that records name. In a dry run, new ones get negative ids."""

from collections import Counter
from collections.abc import Callable, Iterable

from django.db.models import Count, Q

from tagging.models import Application, Member, Tag
from tagging.tags.selectors import merged_tags
from tagging.text.tags import tag_key
from tagging.transfer.importing.writer import Writer


def member_ids(user_ids: Iterable[str], source: str, writer: Writer) -> dict[str, int]:
    users = list(dict.fromkeys(user_ids))
    if not users:
        return {}
    stored = Member.objects.exclude(source="").filter(source=source).values_list("external_id", "pk")
    ids = dict(stored)
    new = [(source, user) for user in users if user not in ids]
    if len(new) < len(users):
        writer.notes.append(
            f"The source “{source}” already has members, and equal user ids are taken as the same people: "
            f"{len(users) - len(new):,} of these {len(users):,}. For other people, choose another --source."
        )
    writer.insert(Member, ("source", "external_id"), new, len(new))
    ids = dict(stored.all())
    return {user: ids.get(user, -number) for number, user in enumerate(users, 1)}


def tag_ids(uses: Counter[str], writer: Writer) -> dict[str, int]:
    """Map each spelling to the id of its tag, following merges."""
    if not uses:
        return {}
    keys = {spelling: tag_key(spelling) for spelling in uses}
    names = {keys[spelling]: spelling for spelling in sorted(uses, key=lambda s: (uses[s], s))}
    stored = set(Tag.objects.values_list("key", flat=True))
    new = [(key, names[key], Tag.NamedBy.IMPORT.value) for key in sorted(names.keys() - stored)]
    writer.insert(Tag, ("key", "name", "named_by"), new, len(new))
    ids = {key: -number for number, key in enumerate(names, 1)} | dict(Tag.objects.values_list("key", "pk"))
    survivor = survivors()
    return {spelling: survivor(ids[key]) for spelling, key in keys.items()}


def survivors() -> Callable[[int], int]:
    """Return a function that maps a tag's id to the id that it has after all merges so far."""
    merged = merged_tags()

    def survivor(pk: int) -> int:
        return survivor(merged[pk]) if pk in merged else pk

    return survivor


def name_tags(writer: Writer) -> None:
    """Give each tag its commonest spelling over all imports. A tie goes to lower case."""
    tags = Tag.objects.exclude(named_by=Tag.NamedBy.MODERATOR).values_list("pk", "key", "name", "named_by")
    stored = {pk: (key, name, named_by) for pk, key, name, named_by in tags}
    imported = Application.objects.filter(origin=Application.Origin.IMPORTED)
    spellings = sorted(
        imported.values_list("tag", "spelling").annotate(uses=Count("*")), key=lambda r: (r[2], r[1])
    )
    # After a merge, a tag also has the merged tag's spellings. Those can't become its name.
    names = {
        pk: spelling for pk, spelling, _ in spellings if pk in stored and tag_key(spelling) == stored[pk][0]
    }
    by = Tag.NamedBy.IMPORT.value
    writer.update(
        Tag,
        ("name", "named_by"),
        [(pk, name, by) for pk, name in names.items() if stored[pk][1:] != (name, by)],
        unless=Q(named_by=Tag.NamedBy.MODERATOR),
    )
