"""Crediting thumbs to the arms that showed their tags. A thumb is judged by its own time, not its arrival."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from experiments.models import CreditedThumb, DailyPrecision, Experiment, Exposure, FrozenExposures
from experiments.studies.live import takes_part
from tagging import clock
from tagging.common.db import rows_with
from tagging.models import Tag, Thumb
from tagging.tags.events import ThumbChange


def credit_thumbs(changes: Sequence[ThumbChange]) -> list[CreditedThumb]:
    """Call this in the transaction that stored the thumbs. One for an ended study needs the site lock."""
    credited: list[CreditedThumb] = []
    if changes := [change for change in changes if takes_part(change.event.member)]:
        for study in Experiment.objects.unfrozen().filter(design=Experiment.Design.BROWSING):
            in_time = [change for change in changes if change.event.at < study.closes_at]
            # Freezing starts by copying the exposures, and from then on the log must not change.
            if in_time and not (study.is_over and FrozenExposures.objects.filter(experiment=study).exists()):
                credited += _credits(study, in_time)
    return CreditedThumb.objects.bulk_create(credited)


def credit_late_thumbs(changes: Sequence[ThumbChange]) -> None:
    """Also mark the days that were logged without these thumbs, so that the next night logs them again."""
    if credited := credit_thumbs(changes):
        first, studies = min(thumb.set_at for thumb in credited), {thumb.experiment_id for thumb in credited}
        DailyPrecision.objects.filter(experiment__in=studies, through__gt=first).update(through=first)


def _credits(study: Experiment, changes: Sequence[ThumbChange]) -> Iterator[CreditedThumb]:
    # A member who has not consented to an opt-in study, or has withdrawn, has no exposures in it.
    shown, pairs = defaultdict(list), {(study.pk, *change.event.key[:2]) for change in changes}
    for exposure in rows_with(Exposure, ("experiment", "member", "movie"), pairs).order_by("pk"):
        shown[exposure.member_id, exposure.movie_id].append(exposure)
    if not shown:
        return
    # The member may have been shown a tag that has since been merged into the one that they thumbed.
    names = {change.event.tag.pk: {change.event.tag.pk} for change in changes}
    for alias, tag_id in Tag.objects.filter(merged_into__in=names).values_list("pk", "merged_into"):
        names[tag_id].add(alias)
    pauses = list(study.pauses.values_list("started_at", "ended_at"))

    for change in changes:
        thumb = change.event
        ids, exposures = names[thumb.tag.pk], shown[thumb.key[:2]]
        earlier = (each for each in reversed(exposures) if _is_before(each.shown_at, thumb.at))
        if not (showing := next((each for each in earlier if ids & set(each.tag_ids)), None)):
            continue
        # A host's clock may be a little fast, or give whole seconds.
        at = max(showing.shown_at, min(thumb.at, clock.now()))
        paused = any(start <= at and (not end or at < end) for start, end in pauses)
        # A thumb that doesn't count is logged as NONE, which cancels any earlier thumb on the tag.
        value = thumb.value if thumb.counts and not (paused or change.own_tag) else Thumb.NONE
        if not value and change.before in (Thumb.NONE, thumb.value):
            continue
        # Taking a thumb back also cancels thumbs on the tags that were merged into this one.
        for tag_id in [thumb.tag.pk] if value else sorted(ids):
            yield CreditedThumb(
                experiment_id=study.pk,
                arm_id=showing.arm_id,
                exposure_id=showing.pk,
                member_id=showing.member_id,
                movie_id=showing.movie_id,
                tag_id=tag_id,
                value=value,
                page=showing.page,
                position=next(place for place, pk in enumerate(showing.tag_ids, 1) if pk in ids),
                density=exposures[0].density,
                set_at=at,
            )


def _is_before(shown_at: datetime, thumbed_at: datetime) -> bool:
    """A time in whole seconds stands for any moment of that second."""
    return (shown_at if thumbed_at.microsecond else shown_at.replace(microsecond=0)) <= thumbed_at
