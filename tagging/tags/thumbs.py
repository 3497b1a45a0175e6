from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from tagging import clock
from tagging.common.db import execute, fetch
from tagging.common.locks import lock_member, lock_rows, lock_tag
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Member, Movie, MovieTag, Tag, Thumb
from tagging.site.selectors import site_priors
from tagging.tags.counters import recount
from tagging.tags.fit_storing import store_fit
from tagging.tags.selectors import check_on_movie, surviving_ids
from tagging.tags.thumb_counts import Tally, recount_thumbs, store_counts, tag_steps


@dataclass(frozen=True)
class ThumbChange:
    tag: Tag
    before: int
    after: int
    own_tag: bool
    at: datetime


@transaction.atomic
def store_thumb(*, member: Member, movie: Movie, tag: Tag, value: int) -> ThumbChange:
    """Set a state, so a retry is harmless. Pages go through experiments, which also credits the arm."""
    if value not in (Thumb.UP, Thumb.DOWN, Thumb.NONE):
        raise RefusedError("A thumb is up or down.")
    lock_member(member)
    tag = lock_tag(tag.pk)
    now = clock.now()
    here, ids = "member_id = %s AND movie_id = %s AND tag_id = %s", (member.pk, movie.pk, tag.pk)
    own_tag = bool(fetch(f"SELECT 1 FROM tagging_application WHERE {here}", *ids))
    if value and not own_tag:
        check_on_movie(movie, tag)
    [(before,)] = fetch(f"SELECT value FROM tagging_thumb WHERE {here}", *ids) or [(Thumb.NONE,)]
    if value != before:
        _move_counters(member, movie, tag, before, value)
        if not before:
            Thumb.objects.create(member=member, movie=movie, tag=tag, value=value, set_at=now)
        elif value:
            Thumb.objects.filter(member=member, movie=movie, tag=tag).update(value=value, set_at=now)
        else:
            Thumb.objects.filter(member=member, movie=movie, tag=tag).delete()
    return ThumbChange(tag, before, value, own_tag, now)


@transaction.atomic
def add_thumbs(thumbs: Iterable[Thumb]) -> None:
    """Store many first thumbs, and recount what they touch. Of two on tags since merged, the last wins."""
    lock_site()
    given = list(thumbs)
    today = surviving_ids(thumb.tag_id for thumb in given)
    for thumb in given:
        thumb.tag_id = today[thumb.tag_id]
    new = {(thumb.member_id, thumb.movie_id, thumb.tag_id): thumb for thumb in given}
    tags = Tag.objects.filter(pk__in=set(today.values()))
    pairs = MovieTag.objects.filter(tag__in=tags, movie__in={thumb.movie_id for thumb in given})
    lock_rows(tags)
    Thumb.objects.bulk_create(new.values(), batch_size=2_000)
    recount_thumbs(set(today.values()), {thumb.member_id for thumb in given})
    for rows in (tags, pairs):
        recount(rows)


def _move_counters(member: Member, movie: Movie, tag: Tag, before: int, after: int) -> None:
    counted = "SELECT ups, thumbs FROM tagging_thumbcount WHERE member_id = %s AND tag_id = %s"
    [old] = map(Tally._make, fetch(counted, member.pk, tag.pk) or [(0, 0)])
    new = old.changed(before, after)
    store_counts({(member.pk, tag.pk): new})
    steps = tag_steps(old, new, site_priors().user_tag)
    execute(
        """UPDATE tagging_movietag
           SET ups = ups + %s, thumbs = thumbs + %s
           WHERE movie_id = %s AND tag_id = %s""",
        steps["ups"],
        steps["thumbs"],
        movie.pk,
        tag.pk,
    )
    store_fit(movie.pk, tag.pk)
    moved = ", ".join(f"{counter} = {counter} + %s" for counter in steps)
    execute(f"UPDATE tagging_tag SET {moved} WHERE id = %s", *steps.values(), tag.pk)
