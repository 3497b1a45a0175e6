from datetime import timedelta

import pytest
from django.utils import timezone

from tagging.common.counted import is_due


@pytest.mark.parametrize(
    ("minutes", "size", "due"),
    [(9, 5_000, False), (11, 1_001, False), (11, 1_020, True), (11, 980, True), (61, 1_000, True)],
)
def test_a_count_lasts_longer_while_little_has_changed(minutes, size, due):
    stored = {"counted_at": (timezone.now() - timedelta(minutes=minutes)).isoformat(), "size": 1_000}
    assert is_due(stored, timedelta(minutes=10), lambda: size) == due
