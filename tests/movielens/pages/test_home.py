"""The home page's rows, the lines of synopsis in lists, and what a member did lately."""

from datetime import timedelta

import pytest

from experiments.models import Exposure
from tagging import clock
from tagging.common.site import update_site
from tagging.models import MovieTag, Synopsis, Tag, Thumb
from tagging.search.blurbs import blurb
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag, store_thumb
from tests.factories import make_movie, make_running_experiment

pytestmark = pytest.mark.django_db


def six(*tags, **more):
    return [make_movie(f"{tags[0]} {number}", tags=dict.fromkeys(tags, 1), **more) for number in range(6)]


def rows(client):
    shelves = client.get("/").context["shelves"]
    return {shelf.tag.name: {pick.movie for pick in shelf.picks} for shelf in shelves}


def test_rows_are_of_telling_tags_and_repeat_no_movie(client):
    heists, kurosawa = six("heist"), six("Akira Kurosawa")
    six("horror", genres=["Horror"])
    six("based on a book")
    six("imdb top 250")
    make_movie(tags={"rare": 1})
    assert rows(client) == {"heist": set(heists), "Akira Kurosawa": set(kurosawa)}


def test_words_about_films_are_not_held_against_the_rows_of_other_items(client):
    update_site(about_films=False)
    six("sequel")
    assert rows(client).keys() == {"sequel"}


def test_tags_that_share_their_movies_or_a_word_make_one_row(client):
    six("thrash metal", "fast")
    six("power metal")
    shown = rows(client)
    assert (
        not {"thrash metal", "fast"} <= shown.keys() and not {"thrash metal", "power metal"} <= shown.keys()
    )
    assert shown


def test_what_is_hidden_or_a_spoiler_leaves_the_cached_rows_at_once(client):
    heists, _ = six("heist"), six("time travel")
    assert len(rows(client)) == 2
    Tag.objects.filter(key="time travel").update(hidden=True)
    MovieTag.objects.filter(movie=heists[0]).update(spoiler=True)
    assert rows(client) == {"heist": set(heists[1:])}


def test_only_the_movies_shown_with_ranked_tags_are_exposures(client, member):
    make_running_experiment()
    six("heist")
    other = make_movie(tags={"noir": 1})
    assert [shown.movie for shown in client.get("/").context["lists"]] == [other]
    assert [exposure.movie for exposure in Exposure.objects.all()] == [other]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Alien is a 1979 horror film. It won a prize.", "Horror film. It won a prize."),
        ("Alien is a 1979 horror film. It is set in space.", "Set in space."),
        ("Up is a 2009 film. It is set and was made here.", "Film. It is set and was made here."),
        ("Up is a 2009 film. Made by Pixar, the film follows a widower.", "Follows a widower."),
        ("Up is a 2009 film. It stars Ed as Carl. In the film, a house flies.", "A house flies."),
        ("Up is a 2009 film. It stars Ed as Carl, a widower.", "Stars Ed as Carl, a widower."),
        ("Up is a 2009 film.\n\nIn the end, it tells who did it.", "Film."),
        ("A ghost wakes. It follows her home.", "A ghost wakes. It follows her home."),
        ("A lamp is lit.\n\nThe butler did it.", "A lamp is lit."),
        ("word, " * 500, "word, " * 24 + "word…"),
        ("語" * 500, "語" * 150 + "…"),
    ],
)
def test_a_blurb_is_the_opening_or_an_encyclopedias_premise(text, expected):
    assert blurb(text) == expected


def test_a_result_has_a_line_of_its_synopsis_and_the_list_credits_it(client):
    source = "https://en.wikipedia.org/wiki/Lamp"
    Synopsis.objects.create(movie=make_movie(), text="A <b>lamp</b>.", source=source, licence="CC BY-SA 4.0")
    page = client.get("/movies/").text
    assert "A &lt;b&gt;lamp" in page and "en.wikipedia.org, CC BY-SA 4.0" in page


def test_a_members_page_leads_with_their_latest_movies_and_lists_the_rest_by_title(
    client, member, time_machine
):
    movies = [make_movie(title, tags={"noir": 1}) for title in "ABCDEFG"]
    for number, movie in enumerate(movies):
        time_machine.move_to(clock.now() + timedelta(minutes=1))
        if number % 2:
            apply_tag(member=member, movie=movie, name="mine")
        else:
            store_thumb(member=member, movie=movie, tag=find_tag("noir"), value=Thumb.UP)
    for address, expected in [("/me/", "GFEDCB"), ("/me/?all", "ABCDEFG")]:
        assert "".join(shown.movie.title for shown in client.get(address).context["lists"]) == expected
