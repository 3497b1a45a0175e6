from importlib import import_module
from unittest.mock import patch

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from tagging.films.titles import parse_title
from tagging.models import Application, Genre, Movie, TitleKey
from tagging.search.indexing import reread_titles, update_index
from tagging.search.titles import TitleSearch
from tagging.text.titles import genre_key, names_genre
from tests.factories import make_movie
from tests.needs import ROOT, shared_data

pytestmark = pytest.mark.django_db

EDITIONS = ROOT / "tests" / "cases" / "editions"
COUNT = "Iron Count (Graf &#350;erban) (1979)"


def movies_by_genre():
    return {genre.name: {movie.pk for movie in genre.movies.all()} for genre in Genre.objects.all()}


def mend():
    name = "0002_mend_genres_and_titles"
    apps = MigrationLoader(connection).project_state(("tagging", name)).apps
    for operation in import_module(f"tagging.migrations.{name}").Migration.operations:
        operation.code(apps, None)


@pytest.mark.parametrize(("order", "name"), [(("old", "new"), "Children's"), (("new", "old"), "Children")])
def test_two_editions_give_one_childrens_genre(run_import, order, name):
    for edition in order:
        run_import(EDITIONS / f"{edition}-edition")
    assert movies_by_genre() == {"Animation": {1}, name: {1, 2, 3}}


def test_spellings_of_a_genre_share_a_key_and_other_genres_do_not():
    groups = [
        ("Sci-Fi", "sci fi", "SciFi"),
        ("Children’s", "CHILDREN"),
        ("Blues",),
        ("Blue",),
        ("18+",),
        ("18",),
    ]
    keys = [{genre_key(name) for name in group} for group in groups]
    assert [len(group) for group in keys] == [1] * len(groups)
    assert len(set.union(*keys)) == len(groups)


def test_a_link_finds_its_genre_under_either_name():
    for name in ("Children", "Children's"):
        assert all(names_genre(typed, name) for typed in ("Children's", "childrens", "Children"))
        assert not names_genre("Child", name)


def test_an_upgrade_joins_the_genres_of_two_editions():
    for pk, genres in enumerate([("Children's", "Children"), ("Children's", "War"), ("Children",)], 1):
        make_movie(id=pk, genres=genres)
    mend()
    assert movies_by_genre() == {"Children": {1, 2, 3}, "War": {2}}


def test_entities_are_decoded_in_titles_and_genres(run_import, write):
    run_import(write("movies.csv", f"movieId,title,genres\n11,{COUNT},Sword &amp; Sandal"))
    assert TitleSearch("graf serban")[:1][0].other_titles == "Graf Şerban"
    assert movies_by_genre() == {"Sword & Sandal": {11}}


def test_an_upgrade_decodes_stored_titles():
    make_movie("R&D; Again (2001)", id=1)
    Movie.objects.create(
        id=11, listed_title=COUNT, title="Iron Count", other_titles="Graf &#350;erban", search_text="| 350 |"
    )
    mend()
    assert Movie.objects.get(pk=11).other_titles == "Graf Şerban"
    reread_titles()
    update_index()
    assert TitleSearch("graf serban")[:1][0].other_titles == "Graf Şerban"
    assert Movie.objects.get(pk=1).title == "R&D; Again"


@pytest.mark.parametrize(
    "listed",
    [
        COUNT,
        "Vlad II (Vlad &#354;epe&#x15F;) (Vlad, O) (1979)",
        "Two &amp; X-Men, The",
        "Cut&copy; R&D; (2001)",
    ],
)
def test_an_upgrade_gives_a_title_what_an_import_would(listed):
    with patch("tagging.films.titles.without_entities", str):
        make_movie(listed)
    TitleKey.objects.all().delete()  # a site of that age has none
    mend()
    assert Movie.objects.get().title == parse_title(listed).name
    reread_titles()
    movie, fresh = Movie.objects.get(), parse_title(listed)
    assert (movie.title, movie.search_text) == (fresh.name, fresh.search_text)


def added_in_admin(movie):
    Movie.objects.filter(pk=movie.pk).update(added_in_admin=True)
    return movie


@pytest.fixture
def edition(write):
    return [
        write("movies.csv", "movieId,title,genres\n1,Up (2009),War\n2,Alien (1979),War\n3,Heat (1995),Crime"),
        write("links.csv", "movieId,imdbId\n3,113277"),
        write("synopses.csv", "movieId,synopsis\n3,A thief is followed."),
        write("tags.csv", "userId,movieId,tag\n1,1,balloons\n1,3,heist"),
    ]


@pytest.mark.parametrize("is_added", [True, False])
def test_every_row_for_an_id_that_is_another_film_here_is_refused(run_import, edition, is_added):
    own = make_movie("Our Holiday (2020)", id=3, genres=[])
    if is_added:
        added_in_admin(own)
    else:
        make_movie("Up (2009)", id=1)
    refused = run_import(*edition)["rejected_rows"]
    assert [row["line"] for row in refused] == [4, 2, 2, 3]
    assert all("“Our Holiday (2020)” here and “Heat (1995)” in the files" in row["reason"] for row in refused)
    own = Movie.objects.get(pk=3)
    assert (own.genre_names, own.imdb_id, own.num_apps, hasattr(own, "synopsis")) == ([], None, 0, False)
    assert (Movie.objects.count(), Application.objects.get().movie_id) == (3, 1)


def test_rows_without_a_title_do_not_reach_a_movie_whose_id_may_be_made_up(run_import, edition, write):
    added_in_admin(make_movie("Our Holiday (2020)", id=3))
    run_import(edition[0])
    (refused,) = run_import(edition[-1])["rejected_rows"]
    assert "was added in the admin" in refused["reason"]
    confirmed = run_import(edition[-1], write("own.csv", "movieId,title\n3,Our Holiday"))
    assert (confirmed["rejected"], Movie.objects.get(pk=3).num_apps) == (0, 1)


def test_a_movie_added_beyond_any_catalogues_ids_takes_rows_without_a_title(run_import, write):
    added_in_admin(make_movie(id=10**9))
    assert run_import(write("tags.csv", f"userId,movieId,tag\n1,{10**9},ours"))["applications"] == 1


def test_deleting_the_sites_movie_frees_its_id(run_import, edition):
    added_in_admin(make_movie("Our Holiday (2020)", id=3)).delete()
    assert [run_import(file)["rejected"] for file in edition] == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("title", "imdb_id"),
    [("Heat (1996)", None), ("Hitze (Heat) (1995)", None), ("Heat: Uncut (1996)", None), ("Fuego", 113277)],
)
def test_the_same_film_under_another_title_takes_its_rows(run_import, edition, title, imdb_id):
    added_in_admin(make_movie(title, id=3))
    Movie.objects.update(imdb_id=imdb_id)
    report = run_import(*edition)
    assert (report["rejected"], report["applications"], Movie.objects.get(pk=3).listed_title) == (0, 2, title)


@pytest.mark.slow
def test_one_real_edition_after_another_loses_no_row_to_its_movie(run_import):
    run_import(shared_data("ml-latest-small") / "movies.csv")
    report = run_import(shared_data("ml-latest-part"), "--dry-run")
    assert [row["reason"] for row in report["rejected_rows"]] == ["A tag can't be blank."]
