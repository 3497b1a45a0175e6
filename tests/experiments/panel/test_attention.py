import pytest

from experiments.panel.attention import misfits
from tagging.models import Member, Tag
from tagging.tags.services import apply_tag
from tests.factories import make_movie

pytestmark = pytest.mark.django_db


def kind_of_film(genres, *tags):
    return [make_movie(genres=genres, tags=dict.fromkeys(tags, 1)) for _ in range(4)]


def checks_of(genres, *tags):
    movie = make_movie(genres=genres, tags=dict.fromkeys(tags, 1))
    return set(Tag.objects.filter(pk__in=misfits([movie])[movie.pk]).values_list("name", flat=True))


def test_a_check_stands_for_a_genre_that_the_movie_lacks_and_is_no_mood_atrocity_or_filing_label():
    collector = Member.objects.create()
    for movie in kind_of_film(["Western"], "western"):
        apply_tag(member=collector, movie=movie, name="shelf 4")
    kind_of_film(["Animation"], "Pixar", "atmospheric")
    kind_of_film(["Sci-Fi"], "robots", "atmospheric")
    kind_of_film(["Horror"], "scary")
    kind_of_film(["War"], "genocide")
    assert checks_of(["Crime"], "heist") == {"Pixar", "robots"}
    assert checks_of(["Sci-Fi"], "mars") == {"Pixar"}
    assert checks_of(["Animation", "Sci-Fi"], "cute") == {"scary"}


def test_a_movie_whose_tags_or_genres_come_near_a_genre_gets_no_check_from_it():
    kind_of_film(["Sci-Fi"], "space", "aliens")
    kind_of_film(["Animation", "Adventure"], "Disney")
    kind_of_film(["Western"], "cowboys")
    assert checks_of(["Adventure"], "space") == {"cowboys"}


def test_a_small_site_takes_tags_that_share_no_genre_with_the_movie_or_else_none():
    make_movie(genres=["Comedy"], tags={"slapstick": 1, "witty": 2})
    make_movie(genres=["Drama"], tags={"witty": 1})
    assert checks_of(["Drama"], "slow") == {"slapstick"}
    assert checks_of(["Drama", "Comedy"], "slow") == set()
