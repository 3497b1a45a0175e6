from contextlib import suppress

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError

from tagging import clock
from tagging.common.locks import lock_tags_exclusively
from tagging.errors import RefusedError
from tagging.models import ModerationAct, Tag
from tagging.moderation.merges import check_unmerged
from tagging.search.indexing import index_tags
from tagging.text.tags import clean_tag, tag_key


@transaction.atomic
def rename_tag(*, tag: Tag, name: str, actor: User | None) -> ModerationAct:
    """The tag keeps its address, and typing its old name still gives it."""
    name = clean_tag(name)
    tag = _seize(tag.pk)
    if name == tag.name:
        raise RefusedError("That is its name already.")
    act = ModerationAct.objects.create(
        kind=ModerationAct.Kind.RENAME,
        tag=tag,
        name=tag.name,
        new_name=name,
        actor=actor,
        created_at=clock.now(),
    )
    _set_name(tag, name)
    return act


def undo_rename(act: ModerationAct) -> None:
    if act.tag.merged_into_id:
        raise RefusedError("The tag has been merged since. Undo that merge first.")
    tag = _seize(act.tag_id)
    if tag.name != act.new_name:
        raise RefusedError("The tag has been renamed since. Undo the later renaming first.")
    _set_name(tag, act.name)
    # The new name is free again, unless another act made it lead here too.
    others = ModerationAct.objects.filter(tag=tag, undone_at=None).exclude(pk=act.pk).exclude(new_name="")
    if tag_key(act.new_name) not in map(tag_key, others.values_list("name", flat=True)):
        # Or unless a study's log names the alias, which then stays.
        with suppress(ProtectedError):
            tag.aliases.filter(key=tag_key(act.new_name)).delete()


def _seize(tag_id: int) -> Tag:
    if not (tag := lock_tags_exclusively(tag_id).get(tag_id)):
        raise RefusedError("That tag no longer exists.")
    check_unmerged(tag)
    return tag


def _set_name(tag: Tag, name: str) -> None:
    old = {"key": tag.key, "name": tag.name}
    holder = tag.aliases.filter(key=tag_key(name)).first()
    if holder:
        # No key has capitals, so this one is free while the two swap.
        Tag.objects.filter(pk=holder.pk).update(key=f"SWAP {holder.pk}")
    # Only the unique key can tell whether the name is free: a member may be typing it this moment.
    try:
        with transaction.atomic():
            Tag.objects.filter(pk=tag.pk).update(key=tag_key(name), name=name, named_by=Tag.NamedBy.MODERATOR)
    except IntegrityError:
        taken = Tag.objects.get(key=tag_key(name))
        raise RefusedError(
            f"There is a tag “{taken.name}” already. Merge this one into it instead."
        ) from None
    if holder:
        Tag.objects.filter(pk=holder.pk).update(**old)
    elif tag_key(name) != old["key"]:
        Tag.objects.create(merged_into=tag, **old)
    index_tags(Tag.objects.filter(key__in=[old["key"], tag_key(name)]))
