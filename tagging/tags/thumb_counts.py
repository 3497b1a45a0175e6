"""Keeping each member's count of thumbs on each tag. A tag's lock covers its counts."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, Q

from tagging.common.batching import batched
from tagging.common.db import insert_many
from tagging.common.locks import lock_rows
from tagging.models import Tag, Thumb, ThumbCount
from tagging.ranking.formulas import smoothed
from tagging.ranking.priors import Prior

# A much-used tag has thousands of raters, and members wait while it is recounted.
TAGS_AT_ONCE = 100
_OR_REPLACE = "(member_id, tag_id) DO UPDATE SET ups = excluded.ups, thumbs = excluded.thumbs"


class Tally(NamedTuple):
    ups: int = 0
    thumbs: int = 0

    def changed(self, before: int, after: int) -> "Tally":
        """Once one thumb has gone from `before` to `after`."""
        return Tally(
            self.ups + (after == Thumb.UP) - (before == Thumb.UP), self.thumbs + bool(after) - bool(before)
        )

    def share(self, prior: Prior) -> dict[str, float]:
        """What the member adds to each of the tag's counters."""
        average = float(smoothed(self.ups, self.thumbs, prior)) if self.thumbs else 0.0
        return {**self._asdict(), "num_raters": int(self.thumbs > 0), "user_avg_sum": average}


class WrongCount(NamedTuple):
    member: int
    tag: int
    stored: Tally
    counted: Tally


def tag_steps(old: Tally, new: Tally, prior: Prior) -> dict[str, float]:
    """How far each of a tag's counters moves when one member's tally does."""
    before = old.share(prior)
    return {counter: value - before[counter] for counter, value in new.share(prior).items()}


def store_counts(tallies: Mapping[tuple[int, int], Tally]) -> None:
    """By member and tag."""
    rows = [(*key, *tally) for key, tally in tallies.items()]
    insert_many("tagging_thumbcount", ("member_id", "tag_id", "ups", "thumbs"), rows, _OR_REPLACE)
    if emptied := [key for key, tally in tallies.items() if not tally.thumbs]:
        members, tags = map(set, zip(*emptied, strict=True))
        ThumbCount.objects.filter(member__in=members, tag__in=tags, thumbs=0).delete()


@transaction.atomic
def recount_thumbs(tag_ids: Collection[int], member_ids: Collection[int] | None = None) -> None:
    """After thumbs on these tags were stored, moved or deleted in bulk. Naming their members saves time."""
    lock_rows(Tag.objects.filter(pk__in=tag_ids))
    whose = {} if member_ids is None else {"member__in": member_ids}
    store_counts({(each.member, each.tag): each.counted for each in _wrong(tag__in=tag_ids, **whose)})


def recount_wrong_thumbs() -> None:
    for batch in _every_tag():
        # Finding the wrong ones takes no lock.
        if tag_ids := {each.tag for each in _wrong(tag__in=batch)}:
            recount_thumbs(tag_ids)


def wrong_thumb_counts() -> Iterator[WrongCount]:
    for batch in _every_tag():
        yield from _wrong(tag__in=batch)


def _every_tag() -> Iterator[list[int]]:
    """That has a thumb or a count."""
    ids = sorted(Thumb.objects.values_list("tag", flat=True).union(ThumbCount.objects.values_list("tag")))
    return batched(ids, TAGS_AT_ONCE)


def _wrong(**among: Any) -> Iterator[WrongCount]:
    thumbs = Thumb.objects.filter(**among).values_list("member", "tag")
    rows = thumbs.annotate(ups=Count("value", filter=Q(value=Thumb.UP)), thumbs=Count("*"))
    counted = {row[:2]: row[2:] for row in rows}
    counts = ThumbCount.objects.filter(**among).values_list("member", "tag", "ups", "thumbs")
    stored = {row[:2]: row[2:] for row in counts}
    for key in sorted({key for key, _ in stored.items() ^ counted.items()}):
        member, tag = key
        yield WrongCount(member, tag, Tally(*stored.get(key, ())), Tally(*counted.get(key, ())))
