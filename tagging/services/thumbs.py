from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, F, Q

from tagging import clock
from tagging.errors import RefusedError
from tagging.models import Application, Member, Movie, MovieTag, Tag, Thumb
from tagging.ranking.features import smoothed
from tagging.selectors.site import site_priors
from tagging.selectors.tags import visible_pairs
from tagging.services.locks import lock_tag


@dataclass(frozen=True)
class ThumbChange:
    tag: Tag
    before: int
    after: int
    own_tag: bool


@transaction.atomic
def store_thumb(*, member: Member, movie: Movie, tag: Tag, value: int) -> ThumbChange:
    """Set a state, so a retry is harmless. Pages go through experiments, which also credits the arm."""
    if value not in (Thumb.UP, Thumb.DOWN, Thumb.NONE):
        raise RefusedError("A thumb is up or down.")
    tag = lock_tag(tag.pk)
    own_tag = Application.objects.filter(member=member, movie=movie, tag=tag).exists()
    if value and not own_tag and not visible_pairs().filter(movie=movie, tag=tag).exists():
        raise RefusedError("That tag is no longer on this movie.")
    stored = Thumb.objects.filter(member=member, movie=movie, tag=tag)
    before = stored.values_list("value", flat=True).first() or Thumb.NONE
    if value != before:
        _move_counters(member, movie, tag, before, value)
        if not value:
            stored.delete()
        elif before:
            stored.update(value=value, set_at=clock.now())
        else:
            Thumb.objects.create(member=member, movie=movie, tag=tag, value=value, set_at=clock.now())
    return ThumbChange(tag, before, value, own_tag)


def _move_counters(member: Member, movie: Movie, tag: Tag, before: int, after: int) -> None:
    up_step = (after == Thumb.UP) - (before == Thumb.UP)
    thumb_step = bool(after) - bool(before)
    own = Thumb.objects.filter(member=member, tag=tag).aggregate(
        ups=Count("pk", filter=Q(value=Thumb.UP)), thumbs=Count("pk")
    )
    prior = site_priors().user_tag

    def user_avg(ups: int, thumbs: int) -> float:
        return float(smoothed(ups, thumbs, prior)) if thumbs else 0.0

    ups, thumbs = own["ups"] + up_step, own["thumbs"] + thumb_step
    moved = {"ups": F("ups") + up_step, "thumbs": F("thumbs") + thumb_step}
    MovieTag.objects.filter(movie=movie, tag=tag).update(**moved)
    Tag.objects.filter(pk=tag.pk).update(
        **moved,
        num_raters=F("num_raters") + (bool(thumbs) - bool(own["thumbs"])),
        user_avg_sum=F("user_avg_sum") + (user_avg(ups, thumbs) - user_avg(**own)),
    )
