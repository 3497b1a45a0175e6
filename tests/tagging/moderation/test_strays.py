"""Sites on which a merge during an import left rows on the merged tag."""

import json
from datetime import UTC, datetime
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tagging.datasets.records import ApplicationRecord, RatingRecord, SearchRecord, ThumbRecord
from tagging.models import Application, MovieTag, SurveyRating, Tag, TagSearch, Thumb
from tagging.transfer.importing import store_records
from tests.factories import make_movie

pytestmark = pytest.mark.django_db
EARLY, LATE = datetime(2001, 1, 1, tzinfo=UTC), datetime(2002, 1, 1, tzinfo=UTC)
RECORDS = {
    "applications": [
        ApplicationRecord("ann", 1, "sci-fi", EARLY),
        ApplicationRecord("ann", 1, "scifi", LATE),
        ApplicationRecord("bo", 2, "sci-fi", LATE),
    ],
    "thumbs": [ThumbRecord("bo", 1, "scifi", True, EARLY), ThumbRecord("bo", 1, "sci-fi", False, LATE)],
    "ratings": [RatingRecord("bo", 1, "sci-fi", 4, LATE)],
    "searches": [SearchRecord("bo", "sci-fi", LATE)],
}


@pytest.fixture(autouse=True)
def _left_behind():
    make_movie(id=1), make_movie(id=2)
    store_records(**RECORDS)
    Tag.objects.filter(key="sci-fi").update(merged_into=Tag.objects.get(key="scifi"))


def assert_merged():
    call_command("check_counters")
    applications = Application.objects.order_by("movie").values_list("tag__key", "movie", "created_at")
    assert list(applications) == [("scifi", 1, EARLY), ("scifi", 2, LATE)]
    assert list(Thumb.objects.values_list("tag__key", "value")) == [("scifi", Thumb.DOWN)]
    assert SurveyRating.objects.get().tag.key == TagSearch.objects.get().tag.key == "scifi"
    assert list(MovieTag.objects.values_list("tag__key", "num_apps")) == [("scifi", 1)] * 2


def test_check_counters_finds_the_rows_and_repairs_them_as_a_merge_would():
    with pytest.raises(CommandError, match="--repair"):
        call_command("check_counters")
    call_command("check_counters", "--repair", "--json", stdout=(printed := StringIO()))

    found = {"application": 2, "thumb": 1, "surveyrating": 1, "tagsearch": 1, "movietag": 2}
    where = {
        "row": f"tag {Tag.objects.get(key='sci-fi').pk}",
        "counter": "rows on a merged tag",
        "counted": 0,
    }
    differences = [{"table": table, "stored": rows, **where} for table, rows in found.items()]
    assert json.loads(printed.getvalue()) == {"differences": differences, "repaired": True}
    assert_merged()
