"""Recounting `ThumbCount`, a member's thumbs on one tag over all movies. The tag's lock protects its rows."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, Q

from tagging.common.batching import batched
from tagging.common.db import insert_many
from tagging.common.locks import lock_rows
from tagging.models import Tag, Thumb, ThumbCount

# A popular tag has thousands of raters, and members wait while it is recounted.
TAGS_AT_ONCE = 100
_REPLACE = "(member_id, tag_id) DO UPDATE SET ups = excluded.ups, thumbs = excluded.thumbs"


class WrongCount(NamedTuple):
    member: int
    tag: int
    stored: tuple[int, int]  # ups and thumbs
    counted: tuple[int, int]


@transaction.atomic
def recount_thumbs(tag_ids: Collection[int], member_ids: Collection[int] | None = None) -> None:
    """Recount these tags' rows. Passing `member_ids` limits the work to those members."""
    lock_rows(Tag.objects.filter(pk__in=tag_ids))
    filters = {"tag__in": tag_ids} | ({} if member_ids is None else {"member__in": member_ids})
    rows = [(each.member, each.tag, *each.counted) for each in _wrong(**filters)]
    insert_many(ThumbCount._meta.db_table, ("member_id", "tag_id", "ups", "thumbs"), rows, _REPLACE)
    ThumbCount.objects.filter(**filters, thumbs=0).delete()


def recount_wrong_thumbs() -> None:
    wrong_tags = sorted({each.tag for each in wrong_thumb_counts()})
    for batch in batched(wrong_tags, TAGS_AT_ONCE):
        recount_thumbs(batch)


def wrong_thumb_counts() -> Iterator[WrongCount]:
    tag_ids = Thumb.objects.values_list("tag", flat=True).union(ThumbCount.objects.values_list("tag"))
    for batch in batched(sorted(tag_ids), TAGS_AT_ONCE):
        yield from _wrong(tag__in=batch)


def _wrong(**filters: Any) -> Iterator[WrongCount]:
    thumbs = Thumb.objects.filter(**filters).values_list("member", "tag")
    rows = thumbs.annotate(ups=Count("value", filter=Q(value=Thumb.UP)), thumbs=Count("*"))
    counted = {row[:2]: row[2:] for row in rows}
    counts = ThumbCount.objects.filter(**filters).values_list("member", "tag", "ups", "thumbs")
    stored = {row[:2]: row[2:] for row in counts}
    for key in sorted({key for key, _ in stored.items() ^ counted.items()}):
        member, tag = key
        yield WrongCount(member, tag, stored.get(key, (0, 0)), counted.get(key, (0, 0)))
