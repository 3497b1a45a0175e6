"""Results that are slow to work out, kept in the cache for the pages and figures that need them."""

import json
import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.core.cache import cache
from django.utils import timezone

from experiments.models import Experiment
from experiments.selectors.community import Totals, count_growth
from experiments.selectors.outcomes import is_large, read_events
from experiments.selectors.report import Report, brought_up_to_date, build_report, read_report
from experiments.services.daily import relog_if_revised
from experiments.services.tallies import tally_exposures

# The keys carry the version of what they hold.
GROWTH_KEY = "growth:1"
SUMMARY_KEY = "summary:1:{}"
GROWTH_LASTS = timedelta(hours=1)
SUMMARY_LASTS = timedelta(minutes=10)
BUSIEST_LISTED = 10
EVENTS_COUNTED_ON_A_PAGE = 150_000
TALLY_SECONDS_ON_A_PAGE = 0.3
TALLY_SECONDS_IN_A_JOB = 60


def refresh_summaries() -> None:
    """The worker's share: on a large site, pages then only read."""
    for experiment in Experiment.objects.unfrozen():
        tally_exposures(experiment, until=time.monotonic() + TALLY_SECONDS_IN_A_JOB)
        if is_large(experiment) and _is_due(_stored_summary(experiment), SUMMARY_LASTS):
            _summarise(experiment)
        relog_if_revised(experiment)
    if _is_due(_stored(GROWTH_KEY), GROWTH_LASTS):
        _count_growth()


def catch_up(experiment: Experiment) -> None:
    """Do what a report would otherwise wait on the worker for, however long it takes."""
    if not experiment.finished_at:
        tally_exposures(experiment)
        relog_if_revised(experiment)


def growth(totals: Totals, *, recount: bool) -> dict[str, Any] | None:
    """`counted_at` and `rows`. A large site has none until the worker has counted it."""
    stored = _stored(GROWTH_KEY)
    is_small = totals.applications + totals.thumbs <= EVENTS_COUNTED_ON_A_PAGE
    return _count_growth() if is_small and (recount or not stored) else stored


def page_report(experiment: Experiment, *, as_of: str | None = None) -> Report:
    """With `as_of`, the report that a page was drawn from, so that its figures agree with it."""
    if experiment.finished_at:
        return read_report(experiment)
    return brought_up_to_date(_summary(experiment, as_of)["report"], experiment)


def busiest_raters(experiment: Experiment) -> list[Sequence[int]]:
    """Each one's id, thumbs and ups, before exclusions."""
    return list(_summary(experiment)["raters"])


def _summary(experiment: Experiment, as_of: str | None = None) -> dict[str, Any]:
    stored = _stored_summary(experiment)
    if stored and (stored["report"]["as_of"] == as_of or is_large(experiment)):
        return stored
    tally_exposures(experiment, until=time.monotonic() + TALLY_SECONDS_ON_A_PAGE)
    return _summarise(experiment)


def _stored_summary(experiment: Experiment) -> dict[str, Any] | None:
    stored = _stored(SUMMARY_KEY.format(experiment.pk))
    return stored if stored and stored["basis"] == _basis(experiment) else None


def _summarise(experiment: Experiment) -> dict[str, Any]:
    basis, events = _basis(experiment), read_events(experiment)
    summary = {
        "counted_at": timezone.now().isoformat(),
        "basis": basis,
        "report": build_report(experiment, events),
        "raters": events.last_states().busiest_raters(BUSIEST_LISTED),
    }
    cache.set(SUMMARY_KEY.format(experiment.pk), json.dumps(summary), None)
    return summary


def _basis(experiment: Experiment) -> list[object]:
    """A summary may lag behind the thumbs, but never behind an exclusion, a merge or the study's end."""
    return [experiment.revision, experiment.is_over]


def _is_due(stored: dict[str, Any] | None, lasts: timedelta) -> bool:
    return not stored or datetime.fromisoformat(stored["counted_at"]) < timezone.now() - lasts


def _count_growth() -> dict[str, Any]:
    counted = {"counted_at": timezone.now().isoformat(), "rows": count_growth()}
    cache.set(GROWTH_KEY, json.dumps(counted), None)
    return counted


def _stored(key: str) -> dict[str, Any] | None:
    value: dict[str, Any] | None = json.loads(cache.get(key, "null"))
    return value
