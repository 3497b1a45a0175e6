import json
import re

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from movielens.accounts.services import replace_token
from movielens.host.keys import create_key
from movielens.management.commands import up
from movielens.models import HostKey
from tagging.datasets.records import ApplicationRecord
from tagging.models import AuditEntry
from tagging.transfer.importing.storing import store_records
from tests.experiments.panels import launched_panel, tagged_movies
from tests.factories import make_member, make_movie
from tests.live import free_port

pytestmark = pytest.mark.django_db


@pytest.fixture
def host_key(capsys):
    def run(*arguments):
        call_command("host_key", *arguments, "--json")
        return json.loads(capsys.readouterr().out)

    return run


def status(header, address="/api/v1/host/users/bo/", client=None):
    return (client or Client()).get(address, headers={"Authorization": header}).status_code


def test_a_key_is_shown_once_and_works_until_it_is_revoked(host_key):
    key = host_key("create", "web")["key"]
    assert status(f"Bearer {key}") == 200
    assert key not in str([*HostKey.objects.values(), *AuditEntry.objects.values(), host_key("list")])
    with pytest.raises(CommandError, match="already"):
        host_key("create", "web")
    assert host_key("revoke", "web") == []
    assert status(f"Bearer {key}") == 401
    with pytest.raises(CommandError, match="no key"):
        host_key("revoke", "web")
    assert host_key("create", "web")["key"] != key


def test_a_key_opens_only_the_hosts_routes_and_nothing_else_opens_them(owner):
    key, token = create_key(name="web", actor=None)[1], replace_token(user=make_member().user)
    for header in ("", "Bearer", f"Token {token}", f"Bearer {token}", f"Token {key}", "Bearer é"):
        assert status(header) == status(header, client=owner) == 401
    for address in ("me", "movies", "experiments"):
        assert status(f"Bearer {key}", f"/api/v1/{address}/") == 401
    assert status(f"Bearer {key}", "/dashboard/site/host/") == 302


def test_among_several_sources_the_owner_chooses_and_the_next_key_keeps_it(host_key, owner):
    movie = make_movie()
    for source in ("shelf", "bought"):
        store_records(source=source, applications=[ApplicationRecord("1", movie.pk, "noir", None)])
    with pytest.raises(CommandError, match="bought, shelf"):
        host_key("create", "web")
    assert "required" in owner.post("/dashboard/site/host/", {"name": "web"}).text
    host_key("create", "web", "--source", "shelf")
    host_key("revoke", "web")
    assert host_key("create", "next")["source"] == "shelf"


def test_an_owner_makes_and_revokes_a_key_on_the_dashboard(owner):
    page = owner.post("/dashboard/site/host/", {"name": "web"})
    key, stale = page.context["secret"], f"/dashboard/site/host/{page.context['made'].pk}/revoke/"
    assert key in page.text and "no-store" in page["Cache-Control"] and status(f"Bearer {key}") == 200
    assert not re.search(f"{key}|movielens", owner.get("/dashboard/site/host/").text)
    assert "already is a key" in owner.post("/dashboard/site/host/", {"name": "web"}).text
    owner.post(stale)
    newer = owner.post("/dashboard/site/host/", {"name": "web"}).context["secret"]
    owner.post(stale)
    assert (status(f"Bearer {key}"), status(f"Bearer {newer}")) == (401, 200)


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("events", {"events": [{}] * 1_001}, "1000"),
        ("items", {"items": [{}] * 1_001}, "1000"),
        ("rank", {"items": ["a"] * 101}, "100"),
        ("rank", {"items": [], "limit": 31}, "30"),
        ("rank", {"items": [], "user": ""}, "blank"),
        ("rank", {"items": [], "user_id": "bo"}, "user_id"),
    ],
)
def test_a_request_past_a_limit_is_refused_whole(host, route, body, cause):
    assert cause in host.call("post", route, body, status=400)["error"]["message"]


def test_each_key_has_its_own_rate(host, set_limit):
    set_limit("host requests", 3)
    host.tags("OL1W")
    assert "TAGLENS_HOST_REQUESTS" in host.call("get", "users/bo", status=429)["error"]["message"]
    assert status(f"Bearer {create_key(name='other', actor=None)[1]}") == 200


def test_with_the_public_pages_off_staff_and_the_host_still_have_theirs(host, owner, client, settings):
    settings.TAGLENS_PUBLIC_PAGES = False
    closed = [
        "/movies/",
        "/movies/7/",
        "/tags/complete/",
        "/compare/",
        "/api/v1/movies/",
        "/accounts/signup/",
    ]
    assert {client.get(address).status_code for address in closed} == {404}
    sign_in = client.get("/", follow=True)
    assert sign_in.request["PATH_INFO"] == "/accounts/login/"
    links = set(re.findall(r'(?:<a [^>]*href|action)="(/[^"]*)"', sign_in.text))
    assert {client.get(link, follow=True).status_code for link in links} == {200}
    assert client.get("/dashboard/").url.startswith("/accounts/login/")
    assert {client.get(address).status_code for address in ("/privacy/", "/api/v1/docs/")} == {200}
    assert {owner.get(address).status_code for address in [*closed[:-1], "/", "/dashboard/"]} == {200}
    assert host.tags("OL1W")
    client.force_login(make_member().user)
    assert client.get("/movies/").status_code == 404
    for address in ("/", "/me/"):
        own = client.get(address, follow=True)
        assert own.request["PATH_INFO"] == "/me/settings/"
    links = set(re.findall(r'<a [^>]*href="(/[^"]*)"', own.text + client.get("/about/").text))
    assert {client.get(link, follow=True).status_code for link in links} == {200}


def test_a_panel_works_with_the_public_pages_off(client, settings):
    settings.TAGLENS_PUBLIC_PAGES = False
    tagged_movies()
    page = client.get(f"/join/{launched_panel().slug}/")
    assert page.status_code == 200 and "lab@example.org" in page.text


def test_with_the_public_pages_off_up_makes_no_members_login(settings, monkeypatch, capsys):
    settings.TAGLENS_PUBLIC_PAGES = False
    monkeypatch.setattr(up, "serve", lambda **options: None)
    make_movie()
    call_command("up", port=free_port())
    assert re.findall(r"username: (\w+)", capsys.readouterr().out) == ["admin"]
