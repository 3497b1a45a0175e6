"""A study's report and busiest raters, kept in the cache for a large study's pages."""

import json
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import TypedDict

from django.core.cache import cache
from django.utils import timezone

from experiments.models import Experiment
from experiments.results.building import build_report
from experiments.results.daily import relog_if_revised
from experiments.results.exposures import count_exposures
from experiments.results.report import Report
from experiments.results.thumb_log import is_large, read_thumb_log
from tagging.common.counted import is_due, kept

# The key carries the version of what it holds.
SUMMARY_KEY = "summary:2:{}"
SUMMARY_LASTS = timedelta(minutes=10)
BUSIEST_LISTED = 10
COUNTING_SECONDS_ON_A_PAGE = 0.3
COUNTING_SECONDS_IN_A_JOB = 60


class Summary(TypedDict):
    counted_at: str
    size: int
    basis: list[object]
    report: Report
    raters: Sequence[Sequence[int]]


def refresh_summaries() -> None:
    """Count what has come in. The worker does this, so that a large study's pages only read."""
    for experiment in Experiment.objects.unfrozen():
        count_exposures(experiment, until=time.monotonic() + COUNTING_SECONDS_IN_A_JOB)
        size = experiment.credited_thumbs.count
        if is_large(experiment) and is_due(_stored_summary(experiment), SUMMARY_LASTS, size):
            _summarise(experiment)
        relog_if_revised(experiment)


def busiest_raters(experiment: Experiment) -> list[Sequence[int]]:
    """Each one's id, thumbs and ups, before exclusions."""
    return list(summary_of(experiment)["raters"])


def summary_of(experiment: Experiment) -> Summary:
    """Counted now, unless the study is large."""
    stored = _stored_summary(experiment)
    if stored and is_large(experiment):
        return stored
    count_exposures(experiment, until=time.monotonic() + COUNTING_SECONDS_ON_A_PAGE)
    return _summarise(experiment)


def forget_summary(experiment: Experiment) -> None:
    cache.delete(SUMMARY_KEY.format(experiment.pk))


def _stored_summary(experiment: Experiment) -> Summary | None:
    stored: Summary | None = kept(SUMMARY_KEY.format(experiment.pk))
    return stored if stored and stored["basis"] == _basis(experiment) else None


def _summarise(experiment: Experiment) -> Summary:
    basis, log = _basis(experiment), read_thumb_log(experiment)
    summary: Summary = {
        "counted_at": timezone.now().isoformat(),
        "size": experiment.credited_thumbs.count(),
        "basis": basis,
        "report": build_report(experiment, log),
        "raters": log.last_states().busiest_raters(BUSIEST_LISTED),
    }
    cache.set(SUMMARY_KEY.format(experiment.pk), json.dumps(summary), None)
    return summary


def _basis(experiment: Experiment) -> list[object]:
    """A summary may lag behind the thumbs, but never behind an exclusion, a merge or the study's end."""
    return [experiment.revision, experiment.is_over]
