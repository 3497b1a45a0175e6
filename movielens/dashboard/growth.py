"""The community's size and precision over time. Counting reads every event, so the worker caches them."""

import json
from datetime import timedelta
from typing import Any

from django.core.cache import cache
from django.utils import timezone

from movielens.dashboard.precision import count_precision
from tagging.tags.community import Totals, count_growth

CACHE_KEY = "growth-and-precision"
TIMEOUT = timedelta(hours=6)
TOLERANCE = 0.01


def read_growth(totals: Totals) -> dict[str, Any]:
    """The `rows`, `weeks` and `trend`, and when they were `counted_at`. A 1% change makes them stale."""
    events = totals.applications + totals.thumbs
    growth: dict[str, Any] = json.loads(cache.get(CACHE_KEY, "{}"))
    if not growth or abs(events - growth["size"]) > TOLERANCE * events:
        growth = {"counted_at": timezone.now().isoformat(), "size": events, "rows": count_growth()}
        growth |= count_precision()
        cache.set(CACHE_KEY, json.dumps(growth), TIMEOUT.total_seconds())
    return growth
