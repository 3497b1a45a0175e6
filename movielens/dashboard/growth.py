"""The community's size over time. Counting it reads every event, so the worker keeps it cached."""

import json
from datetime import timedelta
from typing import Any

from django.core.cache import cache
from django.utils import timezone

from tagging.tags.community import Totals, count_growth

CACHE_KEY = "growth"
TIMEOUT = timedelta(hours=6)
TOLERANCE = 0.01


def read_growth(totals: Totals) -> dict[str, Any]:
    """The `rows`, and when they were `counted_at`. They are stale once the events have changed by 1%."""
    events = totals.applications + totals.thumbs
    growth: dict[str, Any] = json.loads(cache.get(CACHE_KEY, "{}"))
    if not growth or abs(events - growth["size"]) > TOLERANCE * events:
        growth = {"counted_at": timezone.now().isoformat(), "size": events, "rows": count_growth()}
        cache.set(CACHE_KEY, json.dumps(growth), TIMEOUT.total_seconds())
    return growth
