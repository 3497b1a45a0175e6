"""Freezes a study whose result is final: copies its rows under pseudonyms, and stores its last report."""

import json

from django.db import transaction
from django.db.models import Max

from experiments.models import Experiment, FrozenExposures, FrozenThumb, StoredReport
from experiments.results.daily import log_missing_days
from experiments.results.panel_thumbs import update_thumbs
from experiments.results.report import Report, audit_entries, build_report
from experiments.results.rows import logged_exposures, logged_thumbs, pack
from experiments.results.thumb_log import ThumbLog, read_thumb_log
from tagging import clock
from tagging.common.batching import batched
from tagging.common.locks import wait_for_members
from tagging.common.site import audit, lock_site

THUMBS_AT_ONCE = 5_000


def freeze_ended() -> None:
    for experiment in Experiment.objects.unfrozen():
        freeze_if_over(experiment)


def freeze_if_over(experiment: Experiment) -> None:
    """Turn a closed panel's answers into thumbs, and freeze an ended study if its result is final.

    It copies in short transactions. Another process may be doing the same, or may have been killed halfway,
    so each step first checks what has already been copied.
    """
    if experiment.finished_at or not experiment.is_over:
        return
    # Decided before the wait, so that a change that was allowed at the last moment has been committed.
    was_final = experiment.is_final
    wait_for_members()
    experiment.refresh_from_db()
    if not experiment.is_over:  # staff extended it at the last moment
        return
    if experiment.is_panel:
        update_thumbs(experiment)
    if was_final and experiment.is_final:
        _copy_exposures(experiment)
        log_missing_days(experiment)
        log = read_thumb_log(experiment)
        _copy_thumbs(experiment, log)
        _store_result(experiment, build_report(experiment, log))


def _copy_thumbs(experiment: Experiment, log: ThumbLog) -> None:
    for number, batch in enumerate(batched(logged_thumbs(experiment, log), THUMBS_AT_ONCE)):
        with transaction.atomic():
            lock_site()
            already_copied = experiment.frozen_thumbs.count() - number * THUMBS_AT_ONCE
            FrozenThumb.objects.bulk_create(
                FrozenThumb(experiment=experiment, **row) for row in batch[already_copied:]
            )


def _copy_exposures(experiment: Experiment) -> None:
    while batch := logged_exposures(experiment, after := _copied_through(experiment)):
        packed = pack(batch.values())
        with transaction.atomic():
            lock_site()
            if _copied_through(experiment) == after:
                FrozenExposures.objects.create(experiment=experiment, through=max(batch), packed=packed)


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
    audit(actor=None, subject=experiment.subject, action="Froze the result")
    text = json.dumps({**report, "frozen": True, "audit": audit_entries(experiment)}, allow_nan=False)
    StoredReport.objects.update_or_create(experiment=experiment, defaults={"text": text, "raters": []})
