import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from experiments.models import CreditedThumb, Exposure
from movielens.accounts.services import replace_token
from tagging.models import Application, Tag, TagReport, TagSearch, Thumb
from tests.factories import make_member, make_movie, make_running_experiment
from tests.movielens.pages.test_pages import chips
from tests.tagging.test_text import CASES

pytestmark = pytest.mark.django_db
JSON = "application/json"


def test_the_api_shows_what_the_page_shows_and_logs_it_alike(client, member):
    make_running_experiment()
    for _ in range(6):
        make_movie(genres=["Drama"], tags={"aa": 2, "a much longer tag": 1, "middling": 1, "b": 1})
    results = client.get("/api/v1/movies/?q=lantern").json()["results"]
    assert [tag["name"] for movie in results for tag in movie["tags"]] == chips(
        client.get("/movies/?q=lantern")
    )
    assert set(results[0]) == {"id", "item", "title", "year", "image", "genres", "tags", "my_tags"}
    assert set(results[0]["tags"][0]) == {"id", "name", "thumb", "mine", "spoiler"}
    logged = [
        list(Exposure.objects.filter(page=page).order_by("movie").values_list("arm", "tag_ids"))
        for page in ("search", "api-search")
    ]
    assert logged[0] == logged[1] != []


def test_a_thumb_is_a_state_that_is_credited_to_the_arm(client, member):
    make_running_experiment()
    address = f"/api/v1/movies/{make_movie(tags={'noir': 1}).pk}/"
    thumb = f"{address}tags/{client.get(address).json()['tags'][0]['id']}/thumb/"
    for _ in range(2):
        assert client.put(thumb, {"value": "down"}, JSON).json() == {"value": "down"}
    assert (
        client.get(address).json()["tags"][0]["thumb"]
        == client.get("/api/v1/me/thumbs/").json()["results"][0]["value"]
        == "down"
    )
    assert (Tag.objects.get().thumbs, CreditedThumb.objects.last().page) == (1, "api-movie")
    assert client.delete(thumb).status_code == client.delete(thumb).status_code == 204
    assert not Thumb.objects.exists()


def test_only_its_owner_removes_an_application(client, member):
    address = f"/api/v1/movies/{make_movie(tags={'noir': 1}).pk}/"
    tag = client.post(f"{address}tags/", {"name": "NOIR", "origin": "adopted"}, JSON).json()
    assert [own["name"] for own in client.get(address).json()["my_tags"]] == [tag["name"]] == ["noir"]
    assert member.applications.get().origin == "adopted"
    other = Client()
    other.force_login(make_member().user)
    assert other.delete(f"{address}tags/{tag['id']}/").status_code == 404
    assert client.delete(f"{address}tags/{tag['id']}/").status_code == 204
    assert Application.objects.count() == 1


def test_tag_text_is_read_as_on_the_pages(client, member):
    address = f"/api/v1/movies/{make_movie().pk}/tags/"

    def add(name):
        return client.post(address, {"name": name}, JSON)

    assert all(len({add(name).json()["id"] for name in names}) == 1 for names in CASES["same_tag"])
    assert all(add(name).json()["name"] == name for name in CASES["kept_as_typed_with_a_working_page"])
    assert {add(name).status_code for name in CASES["refused_with_a_message"]} == {400}


def test_following_next_gives_each_movie_once_and_one_search(client):
    ids = {make_movie(tags={"noir": 1}).pk for _ in range(5)}
    seen, address = [], "/api/v1/movies/?tag=noir&page_size=2"
    while address:
        page = client.get(address).json()
        seen, address = seen + [movie["id"] for movie in page["results"]], page["next"]
    assert sorted(seen) == sorted(ids)
    assert TagSearch.objects.count() == 1


def test_a_member_reports_opts_out_and_leaves(client, member):
    movie = make_movie(tags={"noir": 1})
    client.post(f"/api/v1/movies/{movie.pk}/tags/{Tag.objects.get().pk}/report/", {"reason": "spam"}, JSON)
    assert TagReport.objects.get().reason == client.get("/api/v1/me/data/").json()[0]["value"] == "spam"
    assert client.put("/api/v1/me/", {"opted_out": True}, JSON).json()["opted_out"]
    assert client.post("/api/v1/me/delete/", {"password": "wrong"}, JSON).status_code == 400
    assert client.post("/api/v1/me/delete/", {"password": member.user.username}, JSON).status_code == 204
    assert client.get("/api/v1/me/").status_code == 401


@pytest.mark.parametrize(
    ("method", "route", "body", "status", "cause"),
    [
        ("GET", "movies/2/", "", 404, "No Movie"),
        ("GET", "movies", "", 404, "ends in a slash"),
        ("GET", "movies/?page_size=101", "", 400, "page_size"),
        ("GET", "movies/?q=" + "x" * 301, "", 400, "300"),
        ("PATCH", "movies/1/", "", 405, "not allowed"),
        ("POST", "movies/1/tags/", "{", 400, "JSON"),
        ("POST", "movies/1/tags/", "[" * 100_000, 400, "nested"),
        ("POST", "movies/1/tags/", "[]", 400, "dictionary"),
        ("POST", "movies/1/tags/", " " * 1_000_001, 413, "1,000,000 bytes"),
        ("PUT", "movies/1/tags/1/thumb/", '{"value": "sideways"}', 400, "value"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_every_error_has_one_shape_and_names_its_cause(client, member, method, route, body, status, cause):
    make_movie(id=1)
    response = client.generic(method, f"/api/v1/{route}", body, JSON)
    assert response.status_code == status
    assert set(response.json()["error"]) == {"code", "message", "fields"}
    assert cause in response.json()["error"]["message"]


def test_an_event_for_another_user_is_refused_and_not_credited_to_the_sender(client, member):
    address = f"/api/v1/movies/{make_movie().pk}/tags/"
    answer = client.post(address, {"name": "noir", "user": "ann"}, JSON)
    assert answer.json()["error"]["fields"] == {"user": ["There is no such field. This takes name, origin."]}
    assert not Application.objects.exists()


def test_every_route_refuses_an_unknown_parameter_or_field(client, busy_site):
    User.objects.update(is_staff=True, is_superuser=True)
    client.force_login(busy_site.owner.user)
    paths = client.get("/api/v1/schema/").json()["paths"]
    for path, methods in paths.items():
        address = path.format(**busy_site.ids, slug="study", user="bo")
        headers = {"Authorization": f"Bearer {busy_site.host_key}"} if "/host/" in path else {}
        for method in methods:
            for query, body in (("?member=7", ""), ("", '{"member": 7}')):
                answer = client.generic(method.upper(), address + query, body, JSON, headers=headers)
                assert list(answer.json()["error"]["fields"]) == ["member"], (method, path)
    assert len(paths) > 25


def test_visitors_are_throttled_by_their_own_address(client, set_limit):
    set_limit("API requests", 1)
    assert client.get("/api/v1/genres/").status_code == 200
    assert client.get("/api/v1/genres/", headers={"X-Forwarded-For": "192.0.2.9"}).status_code == 429
    assert client.get("/api/v1/genres/", REMOTE_ADDR="192.0.2.1").status_code == 200


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yml")
    assert "/api/v1/movies/{movie_id}/tags/{tag_id}/thumb/" in (tmp_path / "schema.yml").read_text()


def test_json_sent_as_a_form_does_not_opt_a_member_back_in(client, member):
    client.put("/api/v1/me/", {"opted_out": True}, JSON)
    sent = client.put("/api/v1/me/", '{"opted_out": true}', "application/x-www-form-urlencoded")
    assert sent.status_code == 400
    assert client.put("/api/v1/me/", "", "application/x-www-form-urlencoded").status_code == 400
    assert client.get("/api/v1/me/").json()["opted_out"]


@pytest.mark.parametrize("header", ["{}", "Bearer {}", "Token", "Token wrong", "Token {} {}"])
def test_an_authorization_header_that_cannot_be_used_never_falls_back_to_the_session(client, member, header):
    key = replace_token(user=make_member().user)
    for address in ("/api/v1/me/", "/api/v1/movies/", "/api/v1/schema/"):
        answer = client.get(address, headers={"Authorization": header.format(key, key)})
        assert (answer.status_code, answer.json()["error"]["code"]) == (401, "authentication_failed")
        assert "token" in answer.json()["error"]["message"].lower() and key not in answer.text


@pytest.mark.parametrize("scheme", ["Basic", "basic"])
def test_a_proxys_password_leaves_the_session_to_decide(client, member, scheme):
    headers = {"Authorization": f"{scheme} bGFiOnNlY3JldA=="}
    assert client.get("/api/v1/me/", headers=headers).json()["username"] == member.user.username
    client.logout()
    assert client.get("/api/v1/movies/", headers=headers).status_code == 200
    assert client.get("/api/v1/me/", headers=headers).json()["error"]["code"] == "not_authenticated"
