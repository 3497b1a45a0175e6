import csv

import pytest
from django.core.management import CommandError, call_command

from tagging.catalogue.fetching import queue_fetch
from tagging.catalogue.services import Item, save_items
from tagging.common.site import update_site
from tagging.datasets.scores import only_file_at
from tagging.errors import RefusedError
from tagging.models import Member, Movie, SurveyRating, Synopsis, Thumb
from tagging.search.indexing import reread_titles
from tagging.search.titles import TitleSearch
from tagging.serving.explanations import scored_tags
from tagging.site.selectors import current_site
from tagging.tags.services import apply_tag
from tagging.text.ids import movie_id_of
from tagging.training.score_files import add_ranker
from tagging.training.services import Options, train_now
from tagging.transfer.exporting import export_data
from tagging.transfer.importing import import_data

pytestmark = pytest.mark.django_db

ITEMS = """itemId,title,year,genres,url,imdbId
007,Blink-182,1992,Punk,https://www.example.org/a?b=1&c=2,5
7,The The,,,,
OL45804W,Prince (1999),1982,,,
-é/1,"Wall, The",,,,
"""
FILES = {
    "items": ITEMS,
    "tags": "userId,itemId,tag\n007,007,punk\n7,007,punk\nnull,7,eighties\n7,-é/1,long\n",
    "thumbs": "userId,item_id,tag,thumb\n7,007,punk,up\n",
    "survey": "userId,Item ID,tag,rating\n7,OL45804W,funk,5\n",
    "synopses": "itemId,synopsis\nOL45804W,Purple.\n",
    "moderation": "tag,decision,itemId,target\nlong,spoiler,-é/1,\n",
}


@pytest.fixture
def load(tmp_path):
    def load(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        return import_data(paths=[tmp_path / f"{name}.csv" for name in files])

    return load


def item(item_id):
    return Movie.objects.get(pk=movie_id_of(item_id))


def catalogue():
    return {m.public_id: (m.title, m.year, m.url, m.genre_names) for m in Movie.objects.all()}


def test_the_key_of_an_id_never_changes():
    assert [movie_id_of(text) for text in ("7", "007", "OL45804W")] == [7, 6238580918925232, 6940422429428782]


def test_ids_and_titles_stay_as_they_are(load):
    assert load(**FILES).rejected_rows == []
    assert catalogue() == {
        "007": ("Blink-182", 1992, "https://www.example.org/a?b=1&c=2", ["Punk"]),
        "7": ("The The", None, "", []),
        "OL45804W": ("Prince (1999)", 1982, "", []),
        "-é/1": ("Wall, The", None, "", []),
    }
    assert set(Member.objects.values_list("external_id", flat=True)) == {"007", "7", "null"}
    assert (item("007").num_apps, item("007").imdb_id) == (2, None)
    assert Thumb.objects.get().movie == item("007")
    assert SurveyRating.objects.get().movie == Synopsis.objects.get().movie == item("OL45804W")
    site = current_site()
    assert (site.about_films, site.item, site.items) == (False, "item", "items")
    assert load(**FILES).applications == 0


def test_a_title_with_brackets_finds_itself_and_a_year_may_be_ancient(load):
    load(items="itemId,title,year\na,Odyssey,\nb,Odyssey (Homer),-720.0\n", tags="userId,itemId,tag\n1,a,x\n")
    assert [(found.public_id, found.year) for found in TitleSearch("Odyssey (Homer)")[:1]] == [("b", -720)]


def test_an_upgrade_does_not_read_the_titles_as_films(load):
    load(items=ITEMS)
    before = catalogue()
    for movie in Movie.objects.all():
        movie.search_keys.all().delete()
    reread_titles()
    assert catalogue() == before


def test_a_film_site_stays_one_and_its_ids_are_item_ids_too(load):
    load(movies='movieId,itemId,title\n7,x,"Wall, The (1982)"\n')
    load(items='itemId,title,year\nnew,"Fly, The",1986\n', tags="userId,itemId,tag\n1,7,rock\n1,new,gore\n")
    assert current_site().items == "movies"
    assert {(m.public_id, str(m), m.num_apps) for m in Movie.objects.all()} == {
        ("7", "The Wall (1982)", 1),
        ("new", "The Fly (1986)", 1),
    }


def test_other_sites_take_no_films_and_fetch_no_synopses(load):
    load(items=ITEMS)
    with pytest.raises(RefusedError, match="not about films"):
        load(movies="movieId,title\n1,Heat (1995)\n")
    with pytest.raises(RefusedError, match="synopses of films"):
        queue_fetch(contact="me@example.org", limit=None)


@pytest.mark.parametrize("url", ["javascript:alert(1)", "//example.org", "data:text/html,x", "http://[", "a"])
def test_only_a_web_address_is_stored_and_its_item_loads_without_it(load, url):
    [refused] = load(items=f'itemId,title,url\na,A,"{url}"\n').rejected_rows
    assert "not a web address" in refused.reason and item("a").url == ""


def test_an_item_links_to_its_url(load, client):
    load(items=ITEMS)
    page = client.get(item("007").get_absolute_url()).text
    assert 'href="https://www.example.org/a?b=1&amp;c=2" rel="external noreferrer">example.org<' in page


@pytest.mark.parametrize(
    ("cell", "reason"),
    [("", "missing"), ("x" * 101, "100 characters"), ("a\0b", "control"), ("9.78E+12", "rounded")],
)
def test_a_bad_id_is_refused(load, cell, reason):
    report = load(items=f"itemId,title\n{cell},A\nb,B\n")
    assert report.movies == 1 and reason in report.rejected_rows[0].reason


def test_stray_quotes_and_repeated_headers_swallow_no_rows(load):
    report = load(items='itemId,title\na,"Heroes\nb,Low\nitemId,title\nc,Twelve 12"\nitem,Item\n')
    assert {"b", "item"} <= catalogue().keys() and "itemId" not in catalogue()
    assert [row.line for row in report.rejected_rows] == [2]


@pytest.mark.django_db(transaction=True)
def test_an_export_gives_the_ids_back_and_loads_whole(load, tmp_path):
    load(**FILES)
    update_site(item_singular="band", item_plural="bands")
    before = catalogue()
    written = export_data(folder=tmp_path / "out")
    rows = list(csv.DictReader((tmp_path / "out" / "tags.csv").read_text().splitlines()))
    assert sorted(row["itemId"] for row in rows) == ["'-é/1", "007", "007", "7"]
    call_command("flush", interactive=False, verbosity=0)
    assert import_data(paths=[tmp_path / "out"]).rejected_rows == []
    assert catalogue() == before and not current_site().about_films
    assert current_site().items == "bands"
    assert export_data(folder=tmp_path / "again") == written


def test_a_file_of_scores_and_the_rank_command_take_item_ids(load, tmp_path, capsys):
    load(items=ITEMS, tags="userId,itemId,tag\n1,007,punk\n1,007,pop\n1,7,pop\n")
    (tmp_path / "scores.csv").write_text("itemId,tag,score\n007,pop,41\n7,pop,13\n")
    with only_file_at(tmp_path / "scores.csv") as file:
        assert add_ranker(name="mine", file=file, actor=None, confirmed=True).covered == 2
    call_command("rank", "--ranker=mine", "--item=007")
    printed = capsys.readouterr().out
    assert "41" in printed and "13" not in printed


@pytest.mark.parametrize("had_a_night", [False, True])
def test_saved_items_are_ranked_without_the_wording_of_films(had_a_night):
    if had_a_night:
        train_now(options=Options())
    save_items([Item("a", "Low")])
    member, album = Member.objects.create(), Movie.objects.get()
    for name in ("time travel", "bad ending"):
        apply_tag(member=member, movie=album, name=name)
    first, second = scored_tags(ranker="concise", movie=album, limit=None)
    assert first.score == second.score


def test_saving_items_adds_and_overwrites_and_is_safe_to_repeat(client):
    first = Item("a", "Wall, The", 1979, ["Rock"], "Bricks.", "https://example.org/")
    assert save_items([first, Item("7", "Low")]) == (2, 0)
    assert not current_site().about_films
    assert save_items([first, Item("a", "Wall, The")]) == (0, 0)
    assert save_items([Item("a", "Animals", genres=["rock", "Prog"], synopsis="")]) == (0, 1)
    assert catalogue()["a"] == ("Animals", 1979, "https://example.org/", ["Prog", "Rock"])
    assert not Synopsis.objects.exists()
    assert "1979" in client.get("/movies/?q=animals", follow=True).text


def test_rank_all_writes_what_a_visitor_sees_and_no_formula(load, tmp_path):
    load(**FILES)
    load(more="userId,itemId,tag\nx,007,=1+1\nx,007,loud\ny,007,loud\nz,007,loud\nx,007,pop\n")
    call_command("rank", "--all", "--out", tmp_path / "chosen.csv", "--ranker=num-item-apps", "--limit=4")
    header, *rows = csv.reader((tmp_path / "chosen.csv").read_text().splitlines())
    assert header == ["itemId", "title", "rank", "tag", "spoiler"]
    assert rows[:2] == [["007", "Blink-182", "1", "loud", "0"], ["007", "Blink-182", "2", "punk", "0"]]
    assert {row[3] for row in rows[2:4]} == {"'=1+1", "pop"}
    assert rows[4:] == [["7", "The The", "1", "eighties", "0"], ["'-é/1", "Wall, The", "1", "long", "1"]]
    for options in (["--all"], ["--out", tmp_path / "x.csv"], ["--all", "--out", tmp_path]):
        with pytest.raises(CommandError, match=r"together|Can't write"):
            call_command("rank", *options)
