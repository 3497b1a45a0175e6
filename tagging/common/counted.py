"""Values that are slow to count, kept in the cache as JSON with their `counted_at` and `size`."""

import json
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any

from django.core.cache import cache
from django.utils import timezone

SLIGHT, LONGER = 0.01, 6


def is_due(stored: Mapping[str, Any] | None, lasts: timedelta, size: Callable[[], int]) -> bool:
    """It lasts longer while the `size` of what it counts stays close to the one stored with it."""
    if not stored:
        return True
    age, then = timezone.now() - datetime.fromisoformat(stored["counted_at"]), stored["size"]
    return age > LONGER * lasts or (age > lasts and abs(size() - then) > SLIGHT * then)


def kept(key: str) -> Any:
    """The value, or None."""
    return json.loads(cache.get(key, "null"))
