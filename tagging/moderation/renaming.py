"""Renaming a tag. Its old name becomes an alias."""

from contextlib import suppress

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError

from tagging import clock
from tagging.common.locks import lock_tags_exclusively
from tagging.errors import RefusedError
from tagging.models import ModerationAct, Tag
from tagging.moderation.merge_preview import check_unmerged
from tagging.search.indexing import index_tags
from tagging.text.tags import clean_tag, tag_key


@transaction.atomic
def rename_tag(*, tag: Tag, name: str, actor: User | None) -> ModerationAct:
    """The tag keeps its address, and typing its old name still gives it."""
    name = clean_tag(name)
    tag = _lock(tag.pk)
    if name == tag.name:
        raise RefusedError("That is its name already.")
    action = ModerationAct.objects.create(
        kind=ModerationAct.Kind.RENAME,
        tag=tag,
        name=tag.name,
        new_name=name,
        actor=actor,
        created_at=clock.now(),
    )
    _set_name(tag, name)
    return action


def undo_rename(action: ModerationAct) -> None:
    if action.tag.merged_into_id:
        raise RefusedError("The tag has been merged since. Undo that merge first.")
    tag = _lock(action.tag_id)
    if tag.name != action.new_name:
        raise RefusedError("The tag has been renamed since. Undo the later renaming first.")
    _set_name(tag, action.name)
    # Free the new name, unless another renaming or merge also made it an alias of this tag.
    others = ModerationAct.objects.filter(tag=tag, undone_at=None).exclude(pk=action.pk).exclude(new_name="")
    if tag_key(action.new_name) not in map(tag_key, others.values_list("name", flat=True)):
        # The alias stays if a study's log refers to it.
        with suppress(ProtectedError):
            tag.aliases.filter(key=tag_key(action.new_name)).delete()


def _lock(tag_id: int) -> Tag:
    if not (tag := lock_tags_exclusively(tag_id).get(tag_id)):
        raise RefusedError("That tag no longer exists.")
    check_unmerged(tag)
    return tag


def _set_name(tag: Tag, name: str) -> None:
    old = {"key": tag.key, "name": tag.name}
    alias = tag.aliases.filter(key=tag_key(name)).first()
    if alias:
        # The two swap keys. Real keys have no capitals, so this temporary one is free.
        Tag.objects.filter(pk=alias.pk).update(key=f"SWAP {alias.pk}")
    # Rely on the unique constraint, because a member may be creating a tag with this name right now.
    try:
        with transaction.atomic():
            Tag.objects.filter(pk=tag.pk).update(key=tag_key(name), name=name, named_by=Tag.NamedBy.MODERATOR)
    except IntegrityError:
        taken = Tag.objects.get(key=tag_key(name))
        raise RefusedError(
            f"There is a tag “{taken.name}” already. Merge this one into it instead."
        ) from None
    if alias:
        Tag.objects.filter(pk=alias.pk).update(**old)
    elif tag_key(name) != old["key"]:
        Tag.objects.create(merged_into=tag, **old)
    index_tags(Tag.objects.filter(key__in=[old["key"], tag_key(name)]))
