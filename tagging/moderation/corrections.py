"""Moderators' marks on filing labels and repeats. Each is an act in the log, which holds at once."""

from django.contrib.auth.models import User
from django.db import transaction

from tagging import clock
from tagging.common.batching import batched
from tagging.common.db import update_rows
from tagging.common.locks import lock_rows
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import ModerationAct, MovieTag, Tag
from tagging.moderation.merges import check_unmerged
from tagging.serving.corrections import FILING_ACTS, REPEAT_ACTS, are_repeats, is_filing_label
from tagging.serving.features import BATCH

Kind = ModerationAct.Kind
CORRECTIONS = (*FILING_ACTS, *REPEAT_ACTS)


@transaction.atomic
def mark_filing_label(*, tag: Tag, is_one: bool, actor: User | None) -> ModerationAct:
    [tag] = _as_they_are_now(tag)
    if is_filing_label(tag) == is_one:
        raise RefusedError(f"“{tag.name}” is {'already' if is_one else 'not'} taken for a filing label.")
    return correct(Kind.FILING if is_one else Kind.NOT_FILING, tag, None, actor)


@transaction.atomic
def mark_repeats(*, tag: Tag, other: Tag, same: bool, actor: User | None) -> ModerationAct:
    tag, other = _as_they_are_now(tag, other)
    if tag == other:
        raise RefusedError("Those are the same tag.")
    if are_repeats(tag, other) == same:
        taken = "already" if same else "not"
        raise RefusedError(f"“{tag.name}” and “{other.name}” are {taken} taken for repeats.")
    return correct(Kind.REPEAT if same else Kind.NOT_REPEAT, tag, other, actor)


def apply_correction(act: ModerationAct) -> None:
    """Store the verdict that stands on the act's tags, now that it is made or undone. Hold the site."""
    if act.other is None:
        lock_rows(tags := Tag.objects.filter(pk=act.tag_id))
        tags.update(filing=is_filing_label(tags.get()))
    elif act.other != act.tag:
        _store_repeats(act.tag, act.other, are_repeats(act.tag, act.other))


def _as_they_are_now(*tags: Tag) -> list[Tag]:
    """Lock the site, so that they stay so."""
    lock_site()
    today = [Tag.objects.get(pk=tag.pk) for tag in tags]
    for tag in today:
        check_unmerged(tag)
    return today


def correct(
    kind: str, tag: Tag, other: Tag | None, actor: User | None, merged_from: Tag | None = None
) -> ModerationAct:
    """Log and apply a mark, whatever the rules have found so far. Hold the site."""
    act = ModerationAct.objects.create(
        kind=kind,
        tag=tag,
        other=other,
        merged_from=merged_from,
        name=tag.name,
        actor=actor,
        created_at=clock.now(),
    )
    apply_correction(act)
    return act


def _store_repeats(tag: Tag, other: Tag, same: bool) -> None:
    movies = tag.pairs.filter(movie__in=other.pairs.values("movie")).values("movie")
    lock_rows(pairs := MovieTag.objects.filter(tag__in=[tag, other], movie__in=movies))
    partner, rows = {tag.pk: other.key, other.pk: tag.key}, []
    for pk, own, repeats in pairs.values_list("pk", "tag", "repeats"):
        keys = set(repeats.splitlines()) - {partner[own]}
        rows.append((pk, "\n".join(sorted([*keys, partner[own]] if same else keys))))
    for batch in batched(rows, BATCH):
        update_rows(MovieTag, ["repeats"], batch)
