"""Copying an ended study, under pseudonyms, into tables that never change."""

import json
import math
import time

from django.db import transaction
from django.db.models import Max

from experiments.models import Experiment, FrozenExposures, FrozenReport, FrozenThumb
from experiments.selectors.report import report_and_thumbs_from_logs
from experiments.selectors.rows import logged_exposures, pack
from experiments.services.daily import log_missing_days
from experiments.services.tallies import tally_exposures
from tagging import clock
from tagging.services.site import audit, lock_site


def freeze(experiment: Experiment, *, until: float = math.inf) -> bool:
    """True once frozen. It writes in short steps, and stops when `time.monotonic()` passes `until`."""
    if not tally_exposures(experiment, until=until):
        return False
    while _copy_exposures(experiment):
        if time.monotonic() > until:
            return False
    log_missing_days(experiment)
    _store_result(experiment)
    return True


def _copy_exposures(experiment: Experiment) -> bool:
    after = _copied_through(experiment)
    if not (batch := logged_exposures(experiment, after)):
        return False
    packed = pack(batch.values())
    with transaction.atomic():
        lock_site()
        # A page and the worker may both be at it.
        if _copied_through(experiment) == after:
            FrozenExposures.objects.create(experiment=experiment, through=max(batch), packed=packed)
    return True


def _copied_through(experiment: Experiment) -> int:
    return FrozenExposures.objects.filter(experiment=experiment).aggregate(last=Max("through"))["last"] or 0


@transaction.atomic
def _store_result(experiment: Experiment) -> None:
    lock_site()
    experiment.refresh_from_db()
    if experiment.finished_at:
        return
    experiment.pauses.filter(ended_at=None).update(ended_at=experiment.closes_at)
    experiment.finished_at = clock.now()
    experiment.save(update_fields=["finished_at"])
    audit(actor=None, subject=experiment.subject, action="Froze the result")
    report, thumbs = report_and_thumbs_from_logs(experiment)
    FrozenThumb.objects.bulk_create(thumbs, batch_size=2_000)
    FrozenReport.objects.create(experiment=experiment, text=json.dumps(report, allow_nan=False))
