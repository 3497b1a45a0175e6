"""Moderators' corrections to filing labels and near-duplicates. Each is logged and applies at once."""

from django.contrib.auth.models import User
from django.db import transaction

from tagging import clock
from tagging.common.batching import batched
from tagging.common.db import update_rows
from tagging.common.locks import lock_rows
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import ModerationAct, MovieTag, Tag
from tagging.moderation.merge_preview import check_unmerged
from tagging.serving.corrections import (
    FILING_MARKS,
    NEAR_DUPLICATE_MARKS,
    are_near_duplicates,
    is_filing_label,
)

Kind = ModerationAct.Kind
CORRECTIONS = (*FILING_MARKS, *NEAR_DUPLICATE_MARKS)


@transaction.atomic
def mark_filing_label(*, tag: Tag, is_one: bool, actor: User | None) -> ModerationAct:
    [tag] = _reload(tag)
    if is_filing_label(tag) == is_one:
        raise RefusedError(f"“{tag.name}” is {'already' if is_one else 'not'} marked as a filing label.")
    return store_correction(Kind.FILING if is_one else Kind.NOT_FILING, tag, None, actor)


@transaction.atomic
def mark_near_duplicates(*, tag: Tag, other: Tag, same: bool, actor: User | None) -> ModerationAct:
    tag, other = _reload(tag, other)
    if tag == other:
        raise RefusedError("Those are the same tag.")
    if are_near_duplicates(tag, other) == same:
        state = "already" if same else "not"
        raise RefusedError(f"“{tag.name}” and “{other.name}” are {state} marked as near-duplicates.")
    return store_correction(Kind.REPEAT if same else Kind.NOT_REPEAT, tag, other, actor)


def apply_correction(action: ModerationAct) -> None:
    """Update the tags after a correction was made or undone. Call this with the site locked."""
    if action.other is None:
        lock_rows(tags := Tag.objects.filter(pk=action.tag_id))
        tags.update(filing=is_filing_label(tags.get()))
    elif action.other != action.tag:
        _store_near_duplicates(action.tag, action.other, are_near_duplicates(action.tag, action.other))


def _reload(*tags: Tag) -> list[Tag]:
    """Lock the site and reload the tags. Refuse if one has been merged."""
    lock_site()
    fresh = [Tag.objects.get(pk=tag.pk) for tag in tags]
    for tag in fresh:
        check_unmerged(tag)
    return fresh


def store_correction(
    kind: str, tag: Tag, other: Tag | None, actor: User | None, merged_from: Tag | None = None
) -> ModerationAct:
    """Log and apply a correction. Call this with the site locked."""
    action = ModerationAct.objects.create(
        kind=kind,
        tag=tag,
        other=other,
        merged_from=merged_from,
        name=tag.name,
        actor=actor,
        created_at=clock.now(),
    )
    apply_correction(action)
    return action


def _store_near_duplicates(tag: Tag, other: Tag, same: bool) -> None:
    movies = tag.pairs.filter(movie__in=other.pairs.values("movie")).values("movie")
    lock_rows(movie_tags := MovieTag.objects.filter(tag__in=[tag, other], movie__in=movies))
    partner, rows = {tag.pk: other.key, other.pk: tag.key}, []
    for pk, own, repeats in movie_tags.values_list("pk", "tag", "repeats"):
        keys = set(repeats.splitlines()) - {partner[own]}
        rows.append((pk, "\n".join(sorted([*keys, partner[own]] if same else keys))))
    for batch in batched(rows, 2_000):
        update_rows(MovieTag, ["repeats"], batch)
