import pytest

from tagging.models import MovieTag, Tag
from tagging.search import movies
from tests.factories import make_movie

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("common", [0, 99])
def test_a_tags_movies_are_the_same_whichever_way_they_are_found(monkeypatch, common):
    monkeypatch.setattr(movies, "COMMON_TAG_MOVIES", common)
    second, first, hidden, _ = (make_movie(tags=own) for own in ({"a": 1}, {"a": 2}, {"a": 1}, {"b": 1}))
    MovieTag.objects.filter(movie=hidden).update(hidden=True)
    assert list(movies.search_movies(tags=[Tag.objects.get(key="a")])) == [first, second]
