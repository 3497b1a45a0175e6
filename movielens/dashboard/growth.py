"""The community's size over time. Counting it reads every event, so the count is kept."""

import json
from datetime import timedelta
from typing import Any

from django.core.cache import cache
from django.utils import timezone

from tagging.common.counted import is_due, kept
from tagging.tags.community import Totals, count_growth, totals

GROWTH_KEY = "growth:2"
GROWTH_LASTS = timedelta(hours=1)
EVENTS_COUNTED_ON_A_PAGE = 150_000


def read_growth(now: Totals, *, recount: bool) -> dict[str, Any] | None:
    """`counted_at` and `rows`. A large site has none until the worker has counted it."""
    stored: dict[str, Any] | None = kept(GROWTH_KEY)
    is_small = _events(now) <= EVENTS_COUNTED_ON_A_PAGE
    return _count_growth() if is_small and (recount or not stored) else stored


def refresh_growth() -> None:
    if is_due(kept(GROWTH_KEY), GROWTH_LASTS, lambda: _events(totals())):
        _count_growth()


def _events(counted: Totals) -> int:
    return counted.applications + counted.thumbs


def _count_growth() -> dict[str, Any]:
    counted = {"counted_at": timezone.now().isoformat(), "size": _events(totals()), "rows": count_growth()}
    cache.set(GROWTH_KEY, json.dumps(counted), None)
    return counted
