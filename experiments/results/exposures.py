"""Counting the exposure log a batch at a time."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.db.models.expressions import RawSQL

from experiments.models import Experiment, Exposure, ExposureCount
from experiments.results.thumb_log import is_excluded
from tagging.common.locks import wait_for_members
from tagging.common.site import lock_site
from tagging.tags.selectors import merged_tags

BATCH = 2_000

# CROSS JOIN makes SQLite start from the batch, and each `+ 0` keeps it off an index that spans the log.
_OF_THE_SAME_ASSIGNMENTS = """
    SELECT other.id
    FROM (SELECT DISTINCT member_id, movie_id FROM experiments_exposure
          WHERE experiment_id + 0 = %s AND id > %s AND id <= %s) AS batch
    CROSS JOIN experiments_exposure AS other
    WHERE other.experiment_id = %s AND other.member_id = batch.member_id
      AND other.movie_id = batch.movie_id AND other.id + 0 <= %s
"""


@dataclass(frozen=True)
class Reach:
    """What each arm has shown, after exclusions. Not `complete` while a backlog is being counted."""

    counts: list[ExposureCount]
    complete: bool


def read_reach(experiment: Experiment) -> Reach:
    """The stored counts, plus the few exposures since."""
    counts = stored_counts(experiment)
    rest = list(next_batch(experiment, counts[0].through).values_list("pk", flat=True))
    if rest:
        add_batch(experiment, counts, through=rest[-1])
    return Reach(counts, complete=len(rest) < BATCH)


def stored_counts(experiment: Experiment) -> list[ExposureCount]:
    stored = {count.arm_id: count for count in ExposureCount.objects.filter(arm__experiment=experiment)}
    return [stored.get(arm.pk) or ExposureCount(arm=arm) for arm in experiment.arms.all()]


def next_batch(experiment: Experiment, after: int) -> QuerySet[Exposure]:
    return experiment.exposures.filter(pk__gt=after).order_by("pk")[:BATCH]


def add_batch(experiment: Experiment, counts: list[ExposureCount], *, through: int) -> None:
    """Add what the exposures up to that id showed for the first time. Nothing is saved."""
    after = counts[0].through
    related = RawSQL(_OF_THE_SAME_ASSIGNMENTS, [experiment.pk, after, through, experiment.pk, through])
    lists = (
        Exposure.objects.filter(pk__in=related)
        .annotate(excluded=is_excluded(experiment, "shown_at"), new=Q(pk__gt=after))
        .filter(excluded=False)
        .values_list("arm", "member", "movie", "tag_ids", "new")
        .annotate(times=Count("pk"))
    )
    of_arm, merged = {count.arm_id: count for count in counts}, merged_tags()
    earlier: dict[tuple[int, int, int], set[int]] = defaultdict(set)
    now: dict[tuple[int, int, int], set[int]] = defaultdict(set)
    for arm, member, movie, tag_ids, new, times in lists:
        (now if new else earlier)[arm, member, movie].update(merged.get(tag, tag) for tag in tag_ids)
        of_arm[arm].exposures += times * new
    for assignment, tags in now.items():
        of_arm[assignment[0]].assignments += assignment not in earlier
        of_arm[assignment[0]].shown += len(tags - earlier[assignment])
    for count in counts:
        count.through = through


def count_exposures(experiment: Experiment, *, until: float = math.inf) -> bool:
    """Count new exposures, stopping once `time.monotonic()` passes `until`. False if it had to stop."""
    # Who is excluded from a panel changes as people finish, so it keeps no running counts.
    while not experiment.is_panel and _count_batch(experiment):
        if time.monotonic() > until:
            return False
    return True


def _count_batch(experiment: Experiment) -> bool:
    counts = stored_counts(experiment)
    after = counts[0].through
    if not (batch := list(next_batch(experiment, after).values_list("pk", flat=True))):
        return False
    # On PostgreSQL a lower id can commit after a higher one, and would be passed over for good.
    wait_for_members()
    add_batch(experiment, counts, through=batch[-1])
    with transaction.atomic():
        lock_site()
        if not Experiment.objects.filter(pk=experiment.pk, revision=experiment.revision).exists():
            return False
        # Another process may have counted the same batch meanwhile.
        if stored_counts(experiment)[0].through == after:
            for count in counts:
                count.save()
    return True
