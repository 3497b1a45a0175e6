"""Browsing by tag, on pages and in the API."""

import re
from datetime import timedelta
from importlib import import_module
from urllib.parse import urlencode

import pytest
from django.apps import apps

from experiments.models import Experiment
from experiments.studies.selectors import audit_trail
from tagging import clock
from tagging.common.db import execute
from tagging.common.site import update_site
from tagging.models import Member, MovieTag, Tag
from tagging.moderation.corrections import mark_near_duplicates
from tagging.moderation.services import undo
from tagging.serving.refresh import refresh_features, refresh_if_stale
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag
from tests.factories import make_running_experiment
from tests.movielens.pages.browsing import film, found, link, thumb, titles

pytestmark = pytest.mark.django_db


def test_a_tag_leads_with_the_movies_it_fits_and_of_those_the_well_known(client):
    film("Blockbuster", "romance", space=20)
    film("Obscure", "romance", "letters")
    film("Famous", romance=5, ship=5)
    refresh_features()
    assert found(client, "tag=romance") == ["Famous", "Obscure", "Blockbuster"]


def test_thumbs_move_a_movie_overnight(client):
    first, _, third = (film(title, "noir") for title in "ABC")
    thumb(third, "noir", 1)
    thumb(first, "noir", -1)
    refresh_features()
    assert found(client, "tag=noir") == ["C", "B", "A"]


def test_the_refresh_by_day_places_a_newly_tagged_movie(client):
    film("Old", "noir", rain=5)
    apply_tag(member=Member.objects.create(), movie=film("New"), name="noir")
    assert found(client, "tag=noir") == ["Old", "New"]
    refresh_if_stale()
    assert found(client, "tag=noir") == ["New", "Old"]


@pytest.mark.parametrize("address", ["/movies/?tag=film+noir", "/api/v1/movies/?tag=film-noir"])
def test_paging_shows_each_movie_once_whatever_happens_between_pages(client, member, address):
    movies = [film(f"M{number}", "film-noir" if number % 5 else "film noir") for number in range(23)]
    late = film("Late")

    def read(address):
        response = client.get(address)
        if "api" in address:
            return titles(response.json()["results"]), response.json()["next"]
        return [shown.movie.title for shown in response.context["lists"]], response.context["page"].next_url

    first, next_url = read(address)
    thumb(movies[1], "film-noir", -1, member=member)
    thumb(movies[2], "film-noir", -1, times=2)
    thumb(movies[22], "film-noir", 1, member=member)
    apply_tag(member=member, movie=movies[21], name="film-noir")
    refresh_if_stale()
    for movie in (movies[20], late):
        apply_tag(member=member, movie=movie, name="film-noir")
    assert first + read(next_url)[0] == [movie.title for movie in [*movies, late]]


def test_the_upgrade_and_the_refresh_store_the_same_fit():
    movie = film("A", noir=3, rain=4)
    thumb(movie, "noir", 1)
    thumb(movie, "noir", -1, times=2)
    pairs = MovieTag.objects.filter(tag__key="noir")
    expected = pytest.approx((4 * (5 / 7) ** 2 * 0.1) ** 2 / 32)
    for store in (refresh_features, lambda: execute(import_module("tagging.migrations.0016_fit").FILL)):
        pairs.update(fit=0)
        store()
        assert pairs.get().fit == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("tag=space&tag=horror", {"Alien"}),
        ("tag=space&tag=SPACE&tag=&without=", {"Alien", "Moon", "Solaris"}),
        ("tag=space&without=horror&without=clones", {"Solaris"}),
        ("without=space", {"Ring"}),
        ("without=horror,+clones", {"Solaris"}),
        ("tag=space&without=space", set()),
        ("tag=space&tag=unheard+of", set()),
        ("tag=horror&without=unheard+of", {"Alien", "Ring"}),
        ("tag=space&tag=lonely&without=horror&q=moon", {"Moon"}),
    ],
)
def test_tags_combine_and_exclude(client, shelf, query, expected):
    assert set(found(client, query)) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("year_from=1979", {"Alien", "Moon"}),
        ("year_to=1979&year_from=", {"Solaris", "Alien"}),
        ("year_from=1979&year_to=1979&tag=space", {"Alien"}),
        ("without_genre=scifi", {"Solaris", "Undated"}),
        ("q=moon&year_to=2000", set()),
        ("genre=Drama&without_genre=Sci-Fi", {"Solaris"}),
    ],
)
def test_years_and_an_excluded_genre_filter(client, query, expected):
    film("Solaris (1972)", "space", genres=["Drama"])
    film("Alien (1979)", "space", genres=["Sci-Fi"])
    film("Moon (2009)", "space", genres=["Drama", "Sci-Fi"])
    film("Undated", "space")
    assert set(found(client, query)) == expected


@pytest.mark.parametrize("address", ["/movies/", "/api/v1/movies/"])
@pytest.mark.parametrize(
    ("query", "error"),
    [
        ("year_from=soon", "whole number|valid integer"),
        ("year_to=99999999999999999999", "less than or equal to 9999"),
        ("year_from=2000&year_to=1990", "The last year, 1990, is before the first, 2000."),
        ("without_genre=Polka", "There is no genre called “Polka”."),
    ],
)
def test_a_bad_filter_is_refused(client, address, query, error):
    response = client.get(f"{address}?{query}")
    assert response.status_code == 400 and re.search(error, response.text)


def test_a_catalogue_without_years_or_genres_has_no_boxes_for_them(client):
    def boxes():
        return re.findall(r'id="(year_\w+|without_genre)"', client.get("/movies/").text)

    update_site(about_films=False)
    film("Undated")
    assert boxes() == []
    film("Moon (2009)", genres=["Drama"])
    assert boxes() == ["without_genre", "year_from", "year_to"]


def test_the_heading_reads_as_a_sentence(client):
    page = client.get("/movies/?tag=a&tag=b,c&without=d&without=e&year_from=1990&year_to=1999").text
    assert "Movies tagged “a”, “b” and “c” without “d” or “e” from 1990 to 1999" in re.sub(
        "</?bdi>", "", page
    )


def test_links_and_the_empty_state_keep_every_filter(client):
    film("Moon (2009)", "space", genres=["Drama"])
    filters = "without_genre=Drama&year_from=0&year_to=2010"
    page = client.get(f"/movies/?tag=space&{filters}")
    assert link(page, "Remove from the search: space") == f"/movies/?{filters}&page=1"
    page = client.get(f"/movies/?{filters}").text
    assert "Movies from 0 to 2010, except Drama" in page and "No movies match" in page


@pytest.mark.parametrize("name", ["super hero", "Super-Heroes", "superhero", "superhiro", "SUPER HEROES!"])
def test_spellings_of_a_tag_give_one_list(client, name):
    film("Weak", "super hero", rain=9)
    film("Both", "super-heroes", superhero=4)
    film("Slip", "superhiro", "rain")
    film("Hidden", "super.hero", "rain")
    film("Other", "hero")
    Tag.objects.filter(key="super.hero").update(hidden=True)
    assert found(client, f"tag={name}") == ["Both", "Slip", "Weak"]
    assert set(found(client, f"without={name}")) == {"Hidden", "Other"}
    assert found(client, f"tag={name}&tag=rain&q=slip") == ["Slip"]
    page = client.get(f"/tags/{find_tag('super hero').pk}/")
    assert [shown.movie.title for shown in page.context["lists"]] == ["Both", "Slip", "Weak"]
    assert "(also superhero, super-heroes)" in page.text and "super.hero" not in page.text


def test_tags_whose_signs_matter_are_no_spellings_of_each_other(client):
    names = ["C", "C#", "C++", "C-", "R", "R:", "R:language", "3.5 stars", "35 stars", "*", "**"]
    for name in names:
        film(name, name)
    assert [found(client, urlencode({"tag": name})) for name in names] == [[name] for name in names]


def test_a_moderator_can_keep_two_spellings_apart(client):
    film("A", "cult")
    film("B", "cults")
    film("C", "cult", "cults", rain=9)
    refresh_features()
    act = mark_near_duplicates(tag=find_tag("cult"), other=find_tag("cults"), same=False, actor=None)
    assert (found(client, "tag=cult"), found(client, "tag=cults")) == (["A", "C"], ["B", "C"])
    undo(act=act, actor=None)
    assert found(client, "tag=cults") == ["A", "B", "C"]


def test_a_search_counts_once_for_the_spelling_asked_for_or_else_the_most_used(client):
    film("A", "sci fi", "sci-fi", scifi=2)
    client.get("/movies/?tag=sci+fi&tag=sci-fi")
    client.get("/movies/?tag=sci.fi")
    searched = Tag.objects.filter(num_searches__gt=0).values_list("key", "num_searches")
    assert dict(searched) == {"sci fi": 1, "scifi": 1}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("dark, comedy,", {"A", "B"}),
        ("dark，rain", {"A", "B"}),
        ("dark, rain", {"A", "B"}),
        ('"dark, rain"', {"C"}),
        ("Paris, Texas", {"C"}),
        ("robert downey, jr", {"A", "C"}),
        ('rain, "Robert Downey, Jr."', {"A"}),
    ],
)
def test_commas_separate_tags_unless_the_line_finds_more_as_one_tag(client, line, expected):
    film("A", "dark", "comedy", "rain", "Paris", "Texas", "Robert Downey Jr.")
    film("B", "dark", "comedy", "rain")
    film("C", "dark comedy", "dark, rain", "Paris, Texas", "Robert Downey, Jr.")
    assert set(found(client, urlencode({"tag": line}))) == expected


def test_links_to_a_tag_with_a_comma_mean_that_tag(client):
    film("A", "noir", "dark", "rain")
    film("B", "noir", "dark", "rain")
    film("C", "noir", "dark, rain")
    page = client.get(link(client.get("/movies/?tag=noir"), "Without dark, rain"))
    page = client.get(link(page, "Remove from the search: noir"))
    assert {shown.movie.title for shown in page.context["lists"]} == {"A", "B"}


def test_excluding_a_tag_also_excludes_the_genre_of_that_name(client):
    film("Alien", "space", genres=["Sci-Fi"])
    film("Moon", "space", "scifi")
    film("Apollo", "space", genres=["Drama"])
    assert found(client, "tag=space&without=sci+fi") == ["Apollo"]
    assert found(client, "tag=space&without=drama") == ["Alien", "Moon"]
    assert found(client, "genre=Sci-Fi&without=sci-fi") == ["Alien"]


def test_a_title_search_shows_the_other_title_that_it_found(client):
    film("Cold Stairs (Attic Romance) (2003)")
    assert "Attic Romance" in client.get("/movies/?q=romance").text
    assert "Attic Romance" not in client.get("/movies/").text


@pytest.mark.parametrize("address", ["/movies/", "/api/v1/movies/"])
def test_each_tag_counts_as_one_search(client, shelf, address):
    client.get(f"{address}?tag=space&tag=Space&tag=lonely&without=horror")
    client.get(f"{address}?tag=space&tag=lonely&page=1")
    searched = Tag.objects.filter(num_searches__gt=0).values_list("key", "num_searches")
    assert dict(searched) == {"space": 1, "lonely": 1, "horror": 1}


@pytest.mark.parametrize("address", ["/movies/", "/api/v1/movies/"])
@pytest.mark.parametrize("asked", [{"tag": list("abcdefg")}, {"without": ["a", "b,c,d,e,f,g"]}])
def test_too_many_tags_are_refused(client, address, asked):
    response = client.get(address, asked)
    assert (response.status_code, "at most 6 tags" in response.text) == (400, True)


@pytest.mark.parametrize(("ended", "entries"), [(False, 1), (True, 0)])
def test_the_upgrade_is_in_the_audit_trail_of_a_study_that_runs(ended, entries):
    study = make_running_experiment()
    if ended:
        Experiment.objects.update(ends_at=clock.now() - timedelta(hours=1))
    import_module("movielens.migrations.0004_audit_browsing_by_tag").audit_studies_under_way(apps, None)
    told = audit_trail(study).filter(reason__contains="“All tags” and “More like this”")
    assert told.count() == entries
