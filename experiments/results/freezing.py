"""Copying an ended study, under pseudonyms, into tables that never change."""

import json
import math
import time
from typing import cast

from django.db import transaction
from django.db.models import Max

from experiments.models import Experiment, FrozenExposures, FrozenReport, FrozenThumb
from experiments.results.building import brought_up_to_date, build_report, with_design
from experiments.results.daily import log_missing_days
from experiments.results.exposures import count_exposures
from experiments.results.panel_thumbs import thumbs_from, turn_answers_into_thumbs
from experiments.results.report import Report
from experiments.results.rows import loads, logged_exposures, logged_thumbs, pack
from experiments.results.thumb_log import ThumbLog, is_large, read_thumb_log
from tagging import clock
from tagging.common.batching import batched
from tagging.common.locks import wait_for_members
from tagging.common.site import audit, lock_site

THUMBS_AT_ONCE = 5_000


def freeze_ended(*, seconds: float = math.inf) -> bool:
    """Freeze every study that has ended, and say whether none is left."""
    ended = [experiment for experiment in Experiment.objects.unfrozen() if experiment.is_over]
    left = [experiment for experiment in ended if not freeze_if_over(experiment, seconds=seconds)]
    return not any(experiment.is_over for experiment in left)


def freeze_if_over(experiment: Experiment, *, seconds: float) -> bool:
    """Freeze it if it has ended, and say whether it is frozen.

    Given a limit in `seconds`, it leaves a large study alone, and the next call goes on with one cut short.
    """
    if experiment.finished_at:
        return True
    if not experiment.is_over or (math.isfinite(seconds) and is_large(experiment)):
        return False
    wait_for_members()
    experiment.refresh_from_db()
    if not experiment.is_over:  # staff extended it at the last moment
        return False
    # A panel is not left half done, since nobody can withdraw once it has been begun.
    return _freeze(experiment, until=math.inf if experiment.is_panel else time.monotonic() + seconds)


def frozen_report(experiment: Experiment) -> Report:
    stored = loads(FrozenReport.objects.get(experiment=experiment).text)
    return with_design(cast(Report, stored), experiment)


def _freeze(experiment: Experiment, *, until: float) -> bool:
    """Copy it in short steps, stopping when `time.monotonic()` passes `until`. True once all is copied."""
    if not count_exposures(experiment, until=until):
        return False
    while _copy_exposures(experiment):
        if time.monotonic() > until:
            return False
    if experiment.is_panel:
        turn_answers_into_thumbs(experiment)
    log_missing_days(experiment)
    log = read_thumb_log(experiment)
    _copy_thumbs(experiment, log)
    _store_result(experiment, build_report(experiment, log))
    return True


def _copy_thumbs(experiment: Experiment, log: ThumbLog) -> None:
    copies = experiment.frozen_thumbs.order_by("pk")
    done, stored, last = 0, 0, None
    for batch in batched(logged_thumbs(experiment, log), THUMBS_AT_ONCE):
        with transaction.atomic():
            lock_site()
            # Another process may be at it too, or may have been killed midway.
            if copies.values_list("pk", flat=True).last() != last:
                stored, last = copies.count(), copies.values_list("pk", flat=True).last()
            if new := batch[max(0, stored - done) :]:
                made = (FrozenThumb(experiment=experiment, **row._asdict()) for row in new)
                stored, last = stored + len(new), FrozenThumb.objects.bulk_create(made)[-1].pk
        done += len(batch)


def _copy_exposures(experiment: Experiment) -> bool:
    after, revision = _copied_through(experiment), experiment.revision
    if not (batch := logged_exposures(experiment, after)):
        return False
    packed = pack(batch.values())
    with transaction.atomic():
        lock_site()
        experiment.refresh_from_db(fields=["revision"])
        # A page and the worker may both be at it, and a participant may have withdrawn since the reading.
        if (_copied_through(experiment), experiment.revision) == (after, revision):
            FrozenExposures.objects.create(experiment=experiment, through=max(batch), packed=packed)
    return True


def _copied_through(experiment: Experiment) -> int:
    return FrozenExposures.objects.filter(experiment=experiment).aggregate(last=Max("through"))["last"] or 0


@transaction.atomic
def _store_result(experiment: Experiment, report: Report) -> None:
    lock_site()
    experiment.refresh_from_db()
    if experiment.finished_at:
        return
    experiment.pauses.filter(ended_at=None).update(ended_at=experiment.closes_at)
    experiment.finished_at = clock.now()
    experiment.save(update_fields=["finished_at"])
    if experiment.is_panel and (thumbs := thumbs_from(experiment).count()):
        action = f"{thumbs:,} answers of the panel “{experiment.slug}” became thumbs"
        # A browsing study's trail shows this too, since its arms learn from them.
        audit(actor=None, subject="ranker:*", action=action)
    audit(actor=None, subject=experiment.subject, action="Froze the result")
    report = brought_up_to_date(report, experiment) | {"frozen": True}
    FrozenReport.objects.create(experiment=experiment, text=json.dumps(report, allow_nan=False))
