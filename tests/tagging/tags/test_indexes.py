"""SQLite has no statistics here, so between two indexes that start alike it can take the large one."""

import pytest
from django.db import connection
from django.db.models import Q

from tagging.models import MovieTag

PAIRS = MovieTag.objects
FEW_ROWS = {
    "pair_flagged": PAIRS.filter(Q(hidden=True) | Q(spoiler=True), movie=1).values("tag"),
    "pair_spoiler": PAIRS.filter(tag=1, spoiler=True, hidden=False, num_apps__gt=0).values("pk"),
}

if connection.vendor == "sqlite":

    @pytest.mark.django_db
    @pytest.mark.parametrize("index", FEW_ROWS)
    def test_a_page_finds_a_few_marked_pairs_without_reading_the_rest(index):
        assert f"COVERING INDEX {index}" in FEW_ROWS[index].explain()
