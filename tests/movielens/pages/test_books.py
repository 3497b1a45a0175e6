"""A site of books never speaks of movies."""

import csv
import re
from html import unescape
from urllib.parse import parse_qs, urljoin

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.template.loader import render_to_string
from django.test import Client

from experiments.dashboard.forms import movie_ids
from experiments.export.files import export_study
from experiments.lifecycle.services import launch
from tagging.common.site import update_site
from tagging.errors import RefusedError
from tagging.models import Genre, Member, Movie, Site, Tag, TagReport
from tagging.moderation.services import report_tag
from tagging.site.selectors import current_site
from tagging.text.nouns import checked_noun, reworded, with_article
from tests.experiments.panels import draft_panel, finalised, take_part
from tests.movielens.pages.test_panel_pages import all_down, send

pytestmark = pytest.mark.django_db

TAGS = ("sea", "whales", "slow", "classic", "funny", "to-read", "whale")
# The API's reference and Django's admin name the model, which stays Movie.
NOT_CRAWLED = re.compile(r"/admin/|/api/|/static/|/export|[?&](svg|csv)=")
STRAY = re.compile(r".{0,60}(?<![\w/`-])(movies?|films?|imdb|watched)(?![\w/-]).{0,60}", re.IGNORECASE)


@pytest.fixture
def books(tmp_path):
    items = [f"OL{n}W,Voyage {n},19{n:02},Adventure,https://example.org/{n}" for n in range(12)]
    tags = [
        f"u{u},OL{n}W,{tag}" for n in range(11) for i, tag in enumerate(TAGS) for u in range(1 + (i + n) % 4)
    ]
    (tmp_path / "items.csv").write_text("\n".join(["itemId,title,year,genres,url", *items]))
    (tmp_path / "tags.csv").write_text("\n".join(["userId,itemId,tag", *tags]))
    call_command("import_data", tmp_path, "--call-them", "e-book", "e-books", verbosity=0)


def words_of(html):
    """What a reader or a screen reader gets."""
    labels = re.findall(r' (?:title|aria-label|placeholder|alt|data-offers)="([^"]*)"', html)
    return unescape("\n".join([re.sub(r"<[^>]*>", " ", html), *labels]))


def crawl(client, *starts, within="/"):
    """Map each page to its words. Of the addresses that differ only in their values, one is read."""
    pages, waiting, seen = {}, list(starts), set(map(shape_of, starts))
    for address in waiting:
        html = client.get(address, follow=True).text
        pages[address] = words_of(html)
        for href in re.findall(r'<a [^>]*href="([/?][^"#]*)', html):
            link = urljoin(address, unescape(href))
            if link.startswith(within) and shape_of(link) not in seen and not NOT_CRAWLED.search(link):
                seen.add(shape_of(link))
                waiting.append(link)
    return pages


def shape_of(address):
    path, _, query = address.partition("?")
    return re.sub(r"\d+", "", path), frozenset(parse_qs(query))


def strays(pages):
    return "\n".join(
        f"{address}: {found[0]}" for address in pages for found in STRAY.finditer(pages[address])
    )


def test_no_page_of_the_site_says_movie(books, client):
    update_site(survey_open=True)
    book, tag = Movie.objects.get(item_id="OL1W"), Tag.objects.get(key="sea")
    report_tag(member=Member.objects.first(), movie=book, tag=tag, reason=TagReport.Reason.values[0])
    bare = Movie.objects.get(item_id="OL11W").get_absolute_url()
    pages = crawl(client, "/", "/no-such-page/", "/movies/?q=nothing", bare, f"{bare}why/", f"{bare}report/")
    assert "Browse e-books" in pages["/no-such-page/"] and "your next e-book" in pages["/"]
    assert not strays(pages), strays(pages)

    client.force_login(User.objects.create_superuser("owner"))
    added = client.post(
        f"{book.get_absolute_url()}tags/", {"tags": "long"}, headers={"X-Requested-With": "fetch"}
    )
    assert "Worth showing for this e-book" in added.text
    merge = f"/moderation/tags/{tag.pk}/merge/?into=slow"
    pages = crawl(client, "/", "/survey/", "/dashboard/why/?movie=OL1W", "/dashboard/why/?movie=none", merge)
    assert "For  Voyage 1 (1901)" in pages["/dashboard/why/?movie=OL1W"]
    assert "itemId" in pages["/me/data.csv"] and "OL1W" in pages["/me/data.csv"]
    assert "columns itemId, tag" in pages["/dashboard/rankers/"]
    assert {"/me/", "/moderation/", "/dashboard/rankers/", "/dashboard/site/"} <= pages.keys()
    assert not strays(pages), strays(pages)


def test_no_page_or_file_of_a_panel_says_movie(books, client, tmp_path):
    client.force_login(User.objects.create_superuser("owner"))
    study = draft_panel(participants=3, checks=1, pool_ids=movie_ids("OL1W, OL2W, OL3W"))
    home = study.get_absolute_url()
    pages = crawl(client, home, within=home)
    assert any('value="OL1W, OL2W, OL3W"' in client.get(address).text for address in pages)

    launch(experiment=study)
    visitor = Client()
    pages["consent"] = words_of(visitor.get("/join/panel/?pid=ann").text)
    page = visitor.post("/join/panel/?pid=ann", follow=True)
    while "task" in page.context:
        pages[f"step {len(pages)}"] = words_of(page.text)
        page = send(visitor, page, **(all_down(page) if "questions" in page.context else {"knows": "yes"}))
    pages["end"] = words_of(page.text)
    assert "Do you know this e-book?" in "".join(pages.values())
    pages |= {f"running {address}": text for address, text in crawl(client, home, within=home).items()}

    take_part(study, "bob")
    take_part(study, "cy")
    finalised(study)
    pages |= {f"closed {address}": text for address, text in crawl(client, home, within=home).items()}
    export_study(experiment=study, folder=(out := tmp_path / "out"))
    pages |= {name: (out / name).read_text() for name in ("methods.md", "codebook.md")}
    for name in ("preregistration.json", "report.json"):  # their keys keep the word
        pages[name] = re.sub(r'"\w+":', "", (out / name).read_text())
    pages["report"] = words_of((out / "report.html").read_text().partition("</style>")[2])
    assert not strays(pages), strays(pages)
    judged = {row["movie"] for row in csv.DictReader((out / "judgements.csv").read_text().splitlines())}
    assert judged and judged <= {"OL1W", "OL2W", "OL3W"}


def test_the_invitation_and_the_search_box_use_the_word(books, client):
    assert "five e-books" in render_to_string("survey/invitation.txt", {"site": current_site()})
    assert client.get("/movies/complete/?q=voyage").json()["results"][0]["kind"] == "E-book"


def test_a_catalogue_without_genres_has_no_box_for_them(books, client):
    assert 'id="genre"' in client.get("/movies/").text
    Genre.objects.all().delete()
    assert 'id="genre"' not in client.get("/movies/").text


def test_the_commands_of_a_study_do_not_say_movie(books, capsys):
    call_command("experiment", "create", "spring", "--rankers", "num-item-apps,concise")
    for subcommand in ("check", "launch", "report"):
        call_command("experiment", subcommand, "spring")
    printed = {"terminal": capsys.readouterr().out}
    assert "e-books that most members" in printed["terminal"] and not strays(printed), strays(printed)


def test_the_owner_changes_both_words_or_neither(books, client):
    client.force_login(User.objects.create_superuser("owner"))

    def save(singular, plural):
        fields = {"name": "Shelf", "item_singular": singular, "item_plural": plural}
        return client.post("/dashboard/site/", fields).text

    assert "Give both words" in save("album", "") and "letters, digits" in save("<b>", "<b>s")
    save(" board  game", "board games")
    assert current_site().nouns == "board game,board games"
    save("", "")
    assert current_site().nouns == "item,items"


@pytest.mark.parametrize(
    "phrase", ["a book", "an album", "an LP", "a CD", "a university", "an hour", "a user"]
)
def test_the_article_follows_the_sound(phrase):
    assert with_article(phrase.split()[1]) == phrase


def test_rewording_keeps_capitals_quotations_and_names():
    ours = "A movie's tags. Movies on a movie. “cult movie”, movie-thumbs, movies.csv, movieId."
    theirs = "An album's tags. Albums on an album. “cult movie”, movie-thumbs, movies.csv, movieId."
    assert reworded(ours, "album", "albums") == theirs
    assert Site().worded(ours) == ours


@pytest.mark.parametrize("noun", ["", "-", "a,b", 'a"b', "{0}", "x" * 31, "a\u202eb"])
def test_a_word_has_no_special_character(noun):
    with pytest.raises(RefusedError):
        checked_noun(noun)
