"""Writes and reads a study's stored report."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from django.db import transaction

from experiments.models import Experiment, StoredReport
from experiments.results.daily import relog_if_revised
from experiments.results.freezing import freeze_if_over
from experiments.results.recruiter_ids import without_ids
from experiments.results.report import MEASURES, Report, build_report
from experiments.results.rows import ExposureRow, exposure_rows, loads, logged_thumbs
from experiments.results.thumb_log import is_large, read_thumb_log
from tagging import clock
from tagging.common.outages import best_effort
from tagging.common.site import lock_site
from tagging.models import JobRun
from tagging.site.selectors import worded

JOB = "reports"
MAX_AGE = timedelta(minutes=10)
BUSIEST_LISTED = 10


class Result(NamedTuple):
    """A report and the rows behind it."""

    report: Report
    thumbs: Callable[[], Iterator[Mapping[str, Any]]]
    exposures: Iterator[ExposureRow]


def count_result(experiment: Experiment, *, must_store: bool = True) -> Result:
    """Count the study and store its report, however long that takes. A final result is frozen."""
    experiment.refresh_from_db()
    was_over = experiment.is_over
    freeze_if_over(experiment)
    if experiment.finished_at:
        frozen = _updated(loads(StoredReport.objects.get(experiment=experiment).text), experiment)
        return Result(
            frozen, experiment.frozen_thumbs.order_by("pk").values().iterator, exposure_rows(experiment)
        )
    relog_if_revised(experiment)
    log = read_thumb_log(experiment)
    report = without_ids(build_report(experiment, log), experiment)
    raters = log.last_states().busiest_raters(BUSIEST_LISTED)
    # If the end date passed meanwhile, this count of a running study would be taken for its result.
    if experiment.is_over == was_over:
        with nullcontext() if must_store else best_effort():
            _store(experiment, report, raters)
    return Result(report, partial(logged_thumbs, experiment, log), exposure_rows(experiment))


def read_report(experiment: Experiment) -> Report | None:
    """The report for a request, or None until the worker has counted it.

    A small study is counted first, so that it is current and needs no worker.
    """
    # Until a closed panel is final, only a revision changes its result, and that discards the stored one.
    if experiment.is_over and not experiment.is_final and (stored := stored_report(experiment)):
        return stored
    if not experiment.finished_at and not is_large(experiment):
        return count_result(experiment, must_store=False).report
    return stored_report(experiment)


def stored_report(experiment: Experiment) -> Report | None:
    """The last count, or None if the study has been revised or has ended since."""
    if not (stored := StoredReport.objects.filter(experiment=experiment).first()):
        return None
    report = loads(stored.text)
    was_over = report["state"] in (Experiment.State.STOPPED, Experiment.State.FINISHED)
    return _updated(report, experiment) if was_over or not experiment.is_over else None


def busiest_raters(experiment: Experiment) -> list[list[int]]:
    """The busiest members' ids, thumbs and ups at the last count, before exclusions."""
    return StoredReport.objects.filter(experiment=experiment).values_list("raters", flat=True).first() or []


def due_studies() -> list[Experiment]:
    return [study for study in Experiment.objects.unfrozen() if _is_due(study)]


def update_reports(run: JobRun | None = None) -> None:
    for study in due_studies():
        count_result(study)


def _is_due(experiment: Experiment) -> bool:
    """The worker counts a study at its end, after each later change, and often if it is large."""
    if experiment.is_over:
        return experiment.is_final or not stored_report(experiment)
    if not is_large(experiment):
        return False
    report = stored_report(experiment)
    return not report or clock.now() - datetime.fromisoformat(report["as_of"]) > MAX_AGE


@transaction.atomic
def _store(experiment: Experiment, report: Report, raters: list[tuple[int, int, int]]) -> None:
    """Store the report, unless the study was revised or frozen while it was being counted."""
    lock_site()
    if Experiment.objects.unfrozen().filter(pk=experiment.pk, revision=experiment.revision).exists():
        values = {"text": json.dumps(report, allow_nan=False), "raters": raters}
        StoredReport.objects.update_or_create(experiment=experiment, defaults=values)


def _updated(report: Report, experiment: Experiment) -> Report:
    # Reports frozen by release 0.1.0 lack the design, and a pause must show before the next count.
    live = {
        "design": experiment.design,
        "measures": worded(MEASURES[experiment.design]),
        "state": experiment.state.value,
    }
    return without_ids(report | live, experiment)
