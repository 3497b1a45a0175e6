"""What makes movies alike, and whose turn it is in a member's suggestions. The data is model-written."""

import pytest

from experiments.serving.services import set_thumb
from tagging.common.site import update_site
from tagging.models import Member, Movie
from tagging.search.recommendations import more_like, picks_for
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag
from tests.factories import make_movie

pytestmark = pytest.mark.django_db


def film(title, *tags, genres=("Comedy",)):
    return make_movie(title, genres=genres, tags=dict.fromkeys(tags, 1))


def like(movie):
    return [pick.movie.title for pick in more_like(movie)]


def suggested(*likes):
    member = Member.objects.create()
    for movie, *names in likes:
        for name in names:
            set_thumb(member=member, movie=movie, tag=find_tag(name), value=1)
    return [(pick.movie.title, pick.because.title) for pick in picks_for(member).from_your_tags]


@pytest.mark.parametrize(
    "tag",
    [
        "sequel",
        "remake",
        "based on a book",
        "franchise",
        "true story",
        "award winner",
        "cinematography",
        "oscar",
        "oscar (best picture)",
        "nudity (rear)",
        "boring",
    ],
)
def test_a_tag_that_says_nothing_of_a_film_makes_no_two_alike(tag):
    film("Other", tag)
    assert like(film("Asked", tag)) == []


@pytest.mark.parametrize("tag", ["christmas", "zombies", "oscar isaac", "comic book"])
def test_one_telling_tag_is_enough_within_a_genre_but_not_across_genres(tag):
    film("Comedy", tag)
    film("Western", tag, genres=["Western"])
    assert like(film("Asked", tag)) == ["Comedy"]


def test_two_telling_tags_are_enough_across_genres_and_only_they_are_named():
    film("Western", "space", "time travel", "sequel", genres=["Western"])
    (pick,) = more_like(film("Asked", "space", "time travel", "sequel"))
    assert [tag.key for tag in pick.shared] == ["space", "time travel"]


def test_words_about_films_are_not_held_against_other_items():
    update_site(about_films=False)
    film("Other", "trilogy", genres=[])
    assert like(film("Asked", "trilogy", genres=[])) == ["Other"]


def test_the_nearer_year_leads_and_fame_alone_does_not():
    famous = film("Famous (1990)", "heist")
    film("Old (1940)", "heist")
    film("Near (1992)", "heist")
    Movie.objects.filter(pk=famous.pk).update(num_apps=1000)
    assert like(film("Asked (1990)", "heist")) == ["Near", "Famous", "Old"]


def test_a_short_list_is_filled_from_the_series_and_then_the_best_known_of_its_genres_and_years():
    film("Shared (1950)", "fishing")
    film("Grumpy Old Men (1970)")
    film("Known (1991)", "a")
    film("Better Known (2000)", "b", "c")
    film("Too Late (2001)", "d")
    film("Western (1995)", "e", genres=["Western"])
    film("Untagged (1995)")
    asked = film("Grumpier Old Men (1995)", "fishing")
    assert like(asked) == ["Shared", "Grumpy Old Men", "Better Known", "Known"]
    assert [bool(pick.shared) for pick in more_like(asked)] == [True, False, False, False]


def test_a_movie_that_is_alike_in_every_way_is_listed_once_with_its_tags():
    film("Moon Trek II (1996)", "space")
    (pick,) = more_like(film("Moon Trek (1995)", "space"))
    assert [tag.key for tag in pick.shared] == ["space"]


def test_a_namesake_or_a_similar_short_title_is_not_of_the_series():
    for title in ("Saving Face 2", "Saving Face: The Return", "The Saving Face", "Saving Grace"):
        film(title)
    film("Saving Face III", genres=["Horror"])
    assert like(film("Saving Face")) == ["Saving Face 2", "Saving Face: The Return"]


@pytest.mark.parametrize("genres", [["Drama"], ["Comedy", "Drama"]])
def test_being_dramas_of_one_year_makes_no_two_alike(genres):
    film("Other (1995)", "grief", genres=["Drama"])
    assert like(film("Asked (1995)", genres=genres)) == []


def test_each_taste_gets_its_turn_however_many_thumbs_another_has():
    anime = ["anime", "spirits", "forest"]
    liked = [(film(f"Liked {letter}", *anime), *anime) for letter in "bcdefgh"]
    for letter in "bcdefgh":
        film(f"Anime {letter}", *anime)
    film("Orbit", "space")
    film("Cafe", "paris")
    picks = suggested(*liked, (film("Hull", "space"), "space"), (film("Attic", "paris"), "paris"))
    assert set(picks[:3]) == {("Anime b", "Liked b"), ("Orbit", "Hull"), ("Cafe", "Attic")}
    assert len(picks) == 6


def test_a_series_is_suggested_once():
    for title in ("Moon Trek", "Moon Trek II", "Moon Trek: The Last Field", "Orbit"):
        film(title, "space")
    assert suggested((film("Hull", "space"), "space")) == [("Moon Trek", "Hull"), ("Orbit", "Hull")]


def test_a_director_gives_way_after_two_suggestions():
    for title in ("Cat", "Fish", "Wind"):
        film(title, "nora quill", "fantasy")
    film("Dragon", "magic")
    tags = ["nora quill", "fantasy", "magic"]
    assert [title for title, _ in suggested((film("Bath", *tags), *tags))] == [
        "Cat",
        "Fish",
        "Dragon",
        "Wind",
    ]


def test_another_genre_waits_although_its_tag_is_unused():
    for title in ("Fish", "Rat", "Robot"):
        film(title, "cartoon")
    film("Beach", "rescue", genres=["War"])
    picks = suggested((film("Toys", "cartoon", "rescue"), "cartoon", "rescue"))
    assert [title for title, _ in picks] == ["Fish", "Rat", "Robot", "Beach"]


def test_an_incidental_tag_is_no_taste():
    film("Other", "sequel")
    member = Member.objects.create()
    apply_tag(member=member, movie=film("Seen"), name="sequel")
    assert picks_for(member).from_your_tags == []
