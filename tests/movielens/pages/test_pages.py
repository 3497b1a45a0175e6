import re
from html import unescape

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tagging.common.site import update_site
from tagging.models import Application, Movie, MovieTag, Site, Synopsis, Tag, TagSearch, Thumb
from tagging.training.versions import set_default_ranker
from tests.factories import PAPER_ARMS, make_movie, make_running_experiment
from tests.tagging.test_text import CASES

pytestmark = pytest.mark.django_db
IN_PLACE = {"X-Requested-With": "fetch"}


def chips(response, part="tag"):
    found = re.findall(rf'id="{part}-\d+-\d+">\s*<a [^>]*>(.*?)</a>', response.text)
    return [unescape(name) for name in found]


def titles(response):
    return [shown.movie.title for shown in response.context["lists"]]


def post(client, movie, headers=None, **data):
    return client.post(f"/movies/{movie.pk}/tags/", data, headers=headers)


def test_a_search_page_has_twenty_movies_with_three_tags_and_much_tagged_movies_lead(client):
    for number in range(21):
        make_movie(f"Plain {number}")
    make_movie("Lantern, The (1999)", tags=dict.fromkeys("abcde", 1))
    first, second = client.get("/movies/"), client.get("/movies/?page=2")
    assert titles(first)[0] == "The Lantern"
    assert (len(titles(first)), len(titles(second)), len(chips(first))) == (20, 2, 3)
    assert (first.context["page"].next_url, second.context["page"].next_url) == ("/movies/?page=2", None)


def test_title_tag_and_genre_narrow_a_search_together(client):
    make_movie("Night One", genres=["Crime"], tags={"Noir": 1})
    make_movie("Night Two", genres=["Comedy"], tags={"noir": 1})
    make_movie("Night Three", genres=["Crime"])
    make_movie("Day", genres=["Crime"], tags={"noir": 1})
    assert titles(client.get("/movies/", {"q": "night", "tag": "NOIR", "genre": "crime"})) == ["Night One"]
    assert titles(client.get("/movies/?tag=unheard")) == titles(client.get("/movies/?genre=unheard")) == []
    assert "movies tagged “Noir”" in client.get("/movies/?q=noir&page=1").text


def test_a_search_that_finds_nothing_offers_near_titles(client, db):
    movie = make_movie("Godfather, The (1972)")
    assert f'Did you mean <a href="/movies/{movie.pk}/">' in client.get("/movies/?q=godfater").text


def test_a_movie_page_shows_its_synopsis_links_and_thirty_tags(client):
    movie = make_movie(tags={f"tag {number}": 1 for number in range(31)})
    Movie.objects.update(imdb_id=68646, tmdb_id=238)
    Synopsis.objects.create(movie=movie, text="A <b>lamp</b> is lit.", source="javascript:alert(1)")
    page = client.get(f"/movies/{movie.pk}/")
    assert len(chips(page)) == 31
    assert page.text.partition("All tags")[0].count('<li class="chip"') == 30
    for expected in [
        "A &lt;b&gt;lamp",
        "imdb.com/title/tt0068646/",
        "themoviedb.org/movie/238",
        "worth showing for this movie",
    ]:
        assert expected in page.text
    assert 'href="javascript' not in page.text


def test_clicking_or_typing_a_tag_is_a_search_but_paging_is_not(client, member):
    make_movie(tags={"noir": 1})
    tag = Tag.objects.get()
    for address in [
        f"/tags/{tag.pk}/",
        "/movies/?tag=Noir",
        f"/tags/{tag.pk}/?page=2",
        "/movies/?tag=noir&page=1",
    ]:
        client.get(address)
    Client().get(f"/tags/{tag.pk}/")
    tag.refresh_from_db()
    assert (TagSearch.objects.count(), tag.num_searches, tag.num_search_users) == (3, 3, 1)


def test_a_pages_query_count_is_the_same_for_five_movies_as_for_twenty(client, member):
    make_running_experiment()
    for number in range(20):
        make_movie(
            f"Many {'some' if number < 5 else ''}", genres=["Drama"], tags={"noir": 1, f"tag {number}": 1}
        )
    counts = {}
    for word in ("some", "many"):
        with CaptureQueriesContext(connection) as queries:
            movies = len(titles(client.get("/movies/", {"q": word})))
        counts[movies] = len(queries)
    assert counts[5] == counts[20]


def test_no_count_and_no_arm_reaches_a_member(client, member):
    make_running_experiment()
    movie = make_movie(tags={"noir": 1})
    tag = Tag.objects.get()

    def everything_shown():
        pages = [
            "/",
            "/movies/?q=lantern",
            f"/movies/{movie.pk}/",
            f"/tags/{tag.pk}/",
            "/tags/complete/?q=n",
            "/me/",
        ]
        responses = [client.get(page) for page in pages]
        responses.append(post(client, movie, IN_PLACE, act=f"clear:{tag.pk}"))
        return re.sub(
            r'(?<=name="csrfmiddlewaretoken" value=")\w+', "", "".join(page.text for page in responses)
        )

    before = everything_shown()
    Movie.objects.update(num_apps=777, num_taggers=777)
    MovieTag.objects.update(num_apps=777, ups=555, thumbs=666)
    Tag.objects.update(num_apps=777, num_users=777, num_items=777, ups=555, thumbs=666)
    assert everything_shown() == before
    assert not any(arm in before for arm in PAPER_ARMS)


def test_without_javascript_a_thumb_returns_to_the_movies_place(client, member):
    movie = make_movie(tags={"noir": 1})
    here = client.get("/movies/?tag=noir").context["here"]
    response = post(client, movie, act=f"up:{Tag.objects.get().pk}", next=here)
    assert response.url == f"/movies/?tag=noir&page=1#movie-{movie.pk}"
    assert 'class="up" aria-pressed="true"' in client.get(response.url).text
    assert (Thumb.objects.get().value, TagSearch.objects.count()) == (Thumb.UP, 1)


@pytest.mark.parametrize(
    "elsewhere", ["https://example.org/", "//example.org/", "/\\example.org", "javascript:x"]
)
def test_a_form_never_leads_off_the_site(client, member, elsewhere):
    movie = make_movie()
    assert post(client, movie, tags="noir", next=elsewhere).url.startswith(f"/movies/{movie.pk}/")


def test_members_always_see_their_own_tags_and_can_adopt_others(client, member):
    set_default_ranker(ranker="num-item-apps", actor=None)
    movie = make_movie(tags={"a": 2, "b": 2, "c": 2})
    post(client, movie, tags="mine")
    post(client, movie, act=f"adopt:{Tag.objects.get(key='a').pk}")
    page = client.get("/movies/")
    assert (sorted(chips(page)), chips(page, "own")) == (["a", "b", "c"], ["mine", "a"])
    assert list(member.applications.order_by("pk").values_list("origin", flat=True)) == ["typed", "adopted"]


@pytest.mark.parametrize("name", CASES["kept_as_typed_with_a_working_page"])
def test_an_awkward_tag_is_kept_as_typed_and_can_be_found(client, member, name):
    movie = make_movie()
    post(client, movie, tags=f'"{name}"' if "," in name else name)
    page = client.get(f"/tags/{Tag.objects.get().pk}/")
    assert chips(page) == chips(client.get("/movies/", {"tag": name})) == [name]
    assert "<b>" not in page.text
    assert client.get("/tags/complete/", {"q": name}).json()["results"][0]["name"] == name


@pytest.mark.parametrize("typed", CASES["refused_with_a_message"])
def test_a_refused_tag_gets_a_message_and_stays_in_the_box(client, member, typed):
    movie = make_movie()
    page, answer = post(client, movie, tags=typed), post(client, movie, IN_PLACE, tags=typed)
    assert (page.status_code, answer.status_code) == (400, 400)
    assert answer.text in unescape(page.text)
    assert f'name="tags" value="{typed}"' in page.text
    assert not Application.objects.exists()


def test_a_visitor_who_thumbs_signs_up_and_lands_where_they_were(client):
    movie = make_movie(tags={"noir": 1})
    to_sign_in = post(client, movie, act="up:1", next="/movies/?q=lantern&page=1")
    signup_url = client.get(to_sign_in.url).context["signup_url"]
    details = {"username": "newcomer", "password1": "a long passphrase", "password2": "a long passphrase"}
    assert client.post(signup_url, details).url == f"/movies/?q=lantern&page=1#movie-{movie.pk}"


@pytest.mark.parametrize("query", ["page=0", "page=x", "page=" + "9" * 30, "q=" + "x" * 301, "tag=%00"])
def test_a_bad_search_gets_a_message(client, query):
    response = client.get(f"/movies/?{query}")
    assert response.status_code == 400
    assert "can’t be used" in response.text


@pytest.mark.parametrize(
    "address", ["/", "/about/", "/accounts/logout/", "/admin/", "/movies/" + "9" * 30 + "/"]
)
def test_every_page_of_the_demo_says_so(admin_client, address):
    assert "This is a demo" not in admin_client.get(address).text
    update_site(kind=Site.Kind.DEMO)
    assert "This is a demo" in admin_client.get(address).text


def test_the_site_is_safe_by_default(member):
    client = Client(enforce_csrf_checks=True)
    client.force_login(member.user)
    assert post(client, make_movie(), tags="noir").status_code == 403
    assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]


def test_a_server_error_gets_the_sites_own_page(monkeypatch):
    monkeypatch.setattr("movielens.pages.browse.run_search", None)
    response = Client(raise_request_exception=False).get("/movies/")
    assert (response.status_code, "went wrong on our side" in response.text) == (500, True)


def test_a_bad_request_gets_the_sites_own_page(client, member):
    for response in (client.get("/me/?page=x"), client.get("/", headers={"Host": "other.example.org"})):
        assert (response.status_code, "That request can’t be used" in response.text) == (400, True)


def test_searches_past_the_limit_work_but_are_not_counted(client, set_limit, time_machine):
    time_machine.move_to("2027-01-01 12:30:00+00:00")
    set_limit("counted searches", 2)
    make_movie(tags={"noir": 1})
    assert [chips(client.get("/movies/?tag=noir")) for _ in range(3)] == [["noir"]] * 3
    assert Tag.objects.get().num_searches == 2


def test_a_tag_that_its_only_member_took_back_can_no_longer_be_read(client, member):
    movie = make_movie()
    post(client, movie, tags="my phone number")
    tag = Tag.objects.get()
    post(client, movie, act=f"remove:{tag.pk}")
    assert [client.get(f"{root}/tags/{tag.pk}/").status_code for root in ("", "/api/v1")] == [404, 404]
