"""Results that are slow to work out, kept in the cache for the pages and figures that need them."""

import json
import time
from datetime import datetime, timedelta
from typing import Any

from django.core.cache import cache
from django.utils import timezone

from experiments.models import Experiment
from experiments.selectors.community import Totals, count_growth
from experiments.selectors.report import Report, read_report
from experiments.services.tallies import tally_exposures

# The keys carry the version of what they hold.
GROWTH_KEY = "growth:1"
REPORT_KEY = "report:1:{}"
GROWTH_LASTS = timedelta(hours=1)
REPORT_LASTS = timedelta(minutes=10)
EVENTS_COUNTED_ON_A_PAGE = 150_000
TALLY_SECONDS_ON_A_PAGE = 0.3
TALLY_SECONDS_IN_A_JOB = 60


def refresh_summaries() -> None:
    """The worker's share: on a large site, pages then only read."""
    for experiment in Experiment.objects.filter(launched_at__isnull=False, finished_at=None):
        tally_exposures(experiment, until=time.monotonic() + TALLY_SECONDS_IN_A_JOB)
    growth = _stored(GROWTH_KEY)
    if not growth or datetime.fromisoformat(growth["counted_at"]) < timezone.now() - GROWTH_LASTS:
        _count_growth()


def growth(totals: Totals, *, recount: bool) -> dict[str, Any] | None:
    """`counted_at` and `rows`. A large site has none until the worker has counted it."""
    stored = _stored(GROWTH_KEY)
    is_small = totals.applications + totals.thumbs <= EVENTS_COUNTED_ON_A_PAGE
    return _count_growth() if is_small and (recount or not stored) else stored


def page_report(experiment: Experiment, *, as_of: str | None = None) -> Report:
    """With `as_of`, the report that a page was drawn from, so that its figures agree with it."""
    if experiment.finished_at:
        return read_report(experiment)
    key = REPORT_KEY.format(experiment.pk)
    if as_of and (stored := _stored(key)) and stored["as_of"] == as_of:
        return stored
    tally_exposures(experiment, until=time.monotonic() + TALLY_SECONDS_ON_A_PAGE)
    report = read_report(experiment)
    cache.set(key, json.dumps(report), REPORT_LASTS.total_seconds())
    return report


def _count_growth() -> dict[str, Any]:
    counted = {"counted_at": timezone.now().isoformat(), "rows": count_growth()}
    cache.set(GROWTH_KEY, json.dumps(counted), None)
    return counted


def _stored(key: str) -> dict[str, Any] | None:
    value: dict[str, Any] | None = json.loads(cache.get(key, "null"))
    return value
