from django.contrib.auth.models import User
from django.db import transaction

from tagging import clock
from tagging.errors import RefusedError
from tagging.models import ModerationAct, Tag
from tagging.services.locks import lock_tag
from tagging.text import InvalidTagError, clean_tag, tag_key


@transaction.atomic
def rename_tag(*, tag: Tag, name: str, actor: User | None) -> ModerationAct:
    """The tag keeps its address, and typing its old name still gives it."""
    try:
        name = clean_tag(name)
    except InvalidTagError as error:
        raise RefusedError(str(error)) from error
    tag = lock_tag(tag.pk)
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
    tag = lock_tag(act.tag_id)
    if tag.name != act.new_name:
        raise RefusedError("The tag has been renamed or merged since. Undo the later renaming first.")
    _set_name(tag, act.name)
    # The new name is free again, unless another act made it lead here too.
    others = ModerationAct.objects.filter(tag=tag, undone_at=None).exclude(pk=act.pk).exclude(new_name="")
    if tag_key(act.new_name) not in map(tag_key, others.values_list("name", flat=True)):
        tag.aliases.filter(key=tag_key(act.new_name)).delete()


def _set_name(tag: Tag, name: str) -> None:
    old = {"key": tag.key, "name": tag.name}
    holder = Tag.objects.filter(key=tag_key(name)).exclude(pk=tag.pk).first()
    if holder and holder.merged_into_id != tag.pk:
        raise RefusedError(f"There is a tag “{holder.name}” already. Merge this one into it instead.")
    if holder:
        # No key has capitals, so this one is free while the two swap.
        Tag.objects.filter(pk=holder.pk).update(key=f"SWAP {holder.pk}")
    Tag.objects.filter(pk=tag.pk).update(key=tag_key(name), name=name, named_by=Tag.NamedBy.MODERATOR)
    if holder:
        Tag.objects.filter(pk=holder.pk).update(**old)
    elif tag_key(name) != old["key"]:
        Tag.objects.create(merged_into=tag, **old)
