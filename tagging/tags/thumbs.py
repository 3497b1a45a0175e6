"""Storing members' thumbs."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import F

from tagging import clock
from tagging.common.locks import lock_member, lock_rows, lock_tag
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Application, Member, Movie, MovieTag, Tag, Thumb, ThumbCount
from tagging.ranking.formulas import smoothed
from tagging.site.selectors import site_priors
from tagging.tags.counters import recount_tags
from tagging.tags.fit import store_fits
from tagging.tags.selectors import check_on_movie, surviving_ids


@dataclass(frozen=True)
class ThumbChange:
    tag: Tag
    before: int
    after: int
    own_tag: bool
    at: datetime


@transaction.atomic
def store_thumb(*, member: Member, movie: Movie, tag: Tag, value: int) -> ThumbChange:
    """Set the member's thumb to `value`. Sending it twice is harmless.

    Pages call `set_thumb` in `experiments`, which calls this and also credits the study's arm.
    """
    if value not in (Thumb.UP, Thumb.DOWN, Thumb.NONE):
        raise RefusedError("A thumb is up or down.")
    lock_member(member)
    tag = lock_tag(tag.pk)
    now = clock.now()
    own_tag = Application.objects.filter(member=member, movie=movie, tag=tag).exists()
    if value and not own_tag:
        check_on_movie(movie, tag)
    stored = Thumb.objects.filter(member=member, movie=movie, tag=tag)
    before = stored.values_list("value", flat=True).first() or Thumb.NONE
    if value != before:
        _update_counters(member, movie, tag, before, value)
        if not before:
            Thumb.objects.create(member=member, movie=movie, tag=tag, value=value, set_at=now)
        elif value:
            stored.update(value=value, set_at=now)
        else:
            stored.delete()
    return ThumbChange(tag, before, value, own_tag, now)


@transaction.atomic
def add_thumbs(thumbs: Iterable[Thumb]) -> None:
    """Store many new thumbs at once. If a merge has made two of them duplicates, the last one wins."""
    lock_site()
    given = list(thumbs)
    surviving = surviving_ids(thumb.tag_id for thumb in given)
    for thumb in given:
        thumb.tag_id = surviving[thumb.tag_id]
    unique = {(thumb.member_id, thumb.movie_id, thumb.tag_id): thumb for thumb in given}
    tag_ids = lock_rows(Tag.objects.filter(pk__in=set(surviving.values())))
    Thumb.objects.bulk_create(unique.values(), batch_size=2_000)
    movie_tags = MovieTag.objects.filter(tag__in=tag_ids, movie__in={thumb.movie_id for thumb in given})
    recount_tags(tag_ids, movie_tags, member_ids={thumb.member_id for thumb in given})


def _update_counters(member: Member, movie: Movie, tag: Tag, before: int, after: int) -> None:
    ups, thumbs = (after == Thumb.UP) - (before == Thumb.UP), bool(after) - bool(before)
    steps = {"ups": F("ups") + ups, "thumbs": F("thumbs") + thumbs}
    movie_tag = MovieTag.objects.filter(movie=movie, tag=tag)
    movie_tag.update(**steps)
    store_fits(movie_tag)

    count = member.thumb_counts.filter(tag=tag).first() or ThumbCount(member=member, tag=tag)
    was_rater, old_average = count.thumbs > 0, _user_avg(count)
    count.ups += ups
    count.thumbs += thumbs
    Tag.objects.filter(pk=tag.pk).update(
        **steps,
        num_raters=F("num_raters") + ((count.thumbs > 0) - was_rater),
        user_avg_sum=F("user_avg_sum") + (_user_avg(count) - old_average),
    )
    if count.thumbs:
        count.save()
    elif count.pk:
        count.delete()


def _user_avg(count: ThumbCount) -> float:
    """What one member adds to a tag's `user_avg_sum`."""
    return float(smoothed(count.ups, count.thumbs, site_priors().user_tag)) if count.thumbs else 0.0
