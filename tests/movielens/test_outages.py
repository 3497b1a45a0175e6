"""Pages, the API and commands while the database takes no writes. The faults are real ones."""

import errno
import re
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core import signing
from django.core.management import call_command
from django.db import ConnectionHandler, Error, connection, connections, transaction
from django.test import Client

from experiments.models import CreditedThumb, Exposure
from movielens import cli
from movielens.accounts.services import replace_token
from movielens.management.commands import up
from movielens.pages import browse
from tagging.common import outages
from tagging.common.outages import outage_in
from tagging.common.site import update_site
from tagging.models import Application, SuggestionOffer, TagSearch, Thumb
from tests.factories import make_member, make_movie, make_running_experiment
from tests.live import free_port
from tests.movielens.suggested import IN_PLACE, offered, post, suggested_movie, tag, tag_elsewhere

pytestmark = pytest.mark.django_db(transaction=True)


def execute(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)


@contextmanager
def locked():
    with closing(connections.create_connection("default")) as other, other.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN IMMEDIATE")
        else:
            cursor.execute(f"BEGIN; LOCK {', '.join(other.introspection.table_names())} IN EXCLUSIVE MODE")
        yield


@contextmanager
def read_only():
    switch = "PRAGMA query_only" if connection.vendor == "sqlite" else "SET default_transaction_read_only"
    execute(f"{switch} = on")
    try:
        yield
    finally:
        execute(f"{switch} = off")


either_outage = pytest.mark.parametrize("outage", [locked, read_only])


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch, settings):
    settings.TAGLENS_LOCK_SECONDS = 0.02
    monkeypatch.setattr(outages, "BEST_EFFORT_TIMEOUT_MS", 10)
    connection.close()  # A new connection takes the new timeout.
    yield
    connection.close()


@pytest.fixture
def client():
    return Client(raise_request_exception=False, headers={"Origin": "http://testserver"})


@pytest.fixture
def movie():
    return make_movie(tags={"noir": 2, "a rather long tag": 1})


def hidden_fields(page):
    form = page.text.partition("<main")[2].partition('method="post"')[2].partition("</form>")[0]
    return dict(re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)"', form))


def errors(caplog):
    return [record for record in caplog.records if record.levelname == "ERROR"]


@either_outage
@pytest.mark.slow
def test_everyone_can_still_read(outage, client, member, movie, caplog):
    make_running_experiment()
    without_member = Client()
    without_member.force_login(User.objects.create_user("new"))
    pages = ["/movies/?tag=noir", f"/tags/{tag('noir').pk}/", f"/movies/{movie.pk}/"]
    pages += ["/api/v1/movies/?tag=noir", f"/api/v1/movies/{movie.pk}/"]
    with outage():
        for reader in (Client(), client, without_member):
            for address in pages:
                page = reader.get(address)
                assert (page.status_code, "noir" in page.text) == (200, True), address
        assert client.get("/me/settings/").status_code == 200
    assert (TagSearch.objects.count(), Exposure.objects.count()) == (0, 0)
    assert "Skipped an optional write. The database" in caplog.text and not errors(caplog)

    client.get(pages[0])
    assert (TagSearch.objects.count(), Exposure.objects.count()) == (1, 1)


def test_suggestions_are_shown_though_that_is_not_logged(client, member, monkeypatch):
    tag_elsewhere()
    movie = suggested_movie(monkeypatch)
    with read_only():
        assert offered(client, movie)
    assert not SuggestionOffer.objects.exists()


def test_a_page_that_logs_no_exposure_shows_no_arm_and_its_thumbs_credit_none(client, member, movie):
    update_site(default_ranker="num-item-apps")
    make_running_experiment(rankers=["tag-length"])
    in_study = client.get(movie.get_absolute_url())
    with locked():
        outside = client.get(movie.get_absolute_url())
    assert [page.context["shown"].ranker for page in (in_study, outside)] == ["tag-length", "num-item-apps"]

    post(client, movie, **hidden_fields(outside), act=f"up:{tag('noir').pk}")
    assert (Thumb.objects.count(), CreditedThumb.objects.count()) == (1, 0)
    post(client, movie, **hidden_fields(in_study), act=f"down:{tag('noir').pk}")
    assert CreditedThumb.objects.get().value == Thumb.DOWN


@either_outage
def test_saving_answers_503_and_a_retry_works(outage, client, member, movie, caplog):
    fields = hidden_fields(client.get(movie.get_absolute_url())) | {"tags": "my <own> words"}
    token = {"Authorization": f"Token {replace_token(user=member.user)}"}
    address, as_form = f"/movies/{movie.pk}/tags/", "application/x-www-form-urlencoded"
    with outage():
        page = client.post(address, urlencode(fields), as_form)
        script = client.post(address, fields, headers=IN_PLACE)
        api = client.post(f"/api/v1{address}", {"name": "heist"}, headers=token)
    for answer in (page, script, api):
        assert (answer.status_code, answer["Retry-After"]) == (503, "60")
    assert script.text == "The site can’t save anything just now. Try again in a minute."
    assert api.json()["error"]["code"] == "unavailable"
    assert sum(bool(record.exc_info) for record in errors(caplog)) == 3

    assert "reload it in a minute" in page.text
    assert not Application.objects.filter(member=member).exists()
    assert client.post(address, fields).status_code == 302
    assert Application.objects.get(member=member).tag.name == "my <own> words"


def test_a_session_that_cannot_be_saved_answers_503(client, movie):
    post(client, movie, headers={}, tags="first")
    with read_only():
        assert post(client, movie, headers={}, tags="second").status_code == 503


def lock_timeout_ms():
    setting = "SELECT setting FROM pg_settings WHERE name = 'lock_timeout'"
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA busy_timeout" if connection.vendor == "sqlite" else setting)
        return int(cursor.fetchone()[0])


def test_a_write_that_fails_at_its_commit_counts_as_failed():
    with outages.best_effort() as attempt, transaction.atomic():
        transaction.on_commit(fill_the_disk)
    assert attempt.failed


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def test_only_optional_writes_give_up_early():
    with outages.best_effort():
        assert lock_timeout_ms() == 10
    with locked(), outages.best_effort():
        make_member()
    assert (lock_timeout_ms(), User.objects.count()) == (20, 0)


@pytest.mark.parametrize("bug", ["SELECT * FROM no_such_table", "INSERT INTO tagging_tag (id) VALUES (1)"])
def test_a_bug_is_not_disguised(client, movie, monkeypatch, bug):
    monkeypatch.setattr("movielens.pages.search.record_search", lambda **_: execute(bug))
    assert [client.get(f"{root}/movies/?tag=noir").status_code for root in ("", "/api/v1")] == [500, 500]


def error_of(config, *statements):
    with (
        closing(ConnectionHandler({"default": config})["default"]) as database,
        pytest.raises(Error) as caught,
    ):
        [database.cursor().execute(statement) for statement in statements]
    return caught.value


def test_a_full_database_is_an_outage(tmp_path):
    config = {"ENGINE": "django.db.backends.sqlite3", "NAME": tmp_path / "small"}
    assert outage_in(error_of(config, "PRAGMA max_page_count = 1", "CREATE TABLE t (a)")) == outages.FULL


def test_a_page_is_rendered_without_any_database(
    client, movie, monkeypatch, django_assert_num_queries, tmp_path
):
    # A folder of our own, in which no server has its socket.
    config = {"ENGINE": "django.db.backends.postgresql", "NAME": "none", "HOST": str(tmp_path)}

    def fail(*args, **kwargs):
        raise error_of(config, "SELECT 1")

    monkeypatch.setattr(browse, "get_object_or_404", fail)
    with django_assert_num_queries(0):
        page = client.get(movie.get_absolute_url())
    assert (page.status_code, "The site is unavailable just now" in page.text) == (503, True)


def test_a_command_says_so_in_one_line(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["taglens", "clearsessions"])
    monkeypatch.setattr(connections, "close_all", lambda: None)
    with read_only(), pytest.raises(SystemExit) as stopped:
        cli.main()
    assert re.fullmatch(r"The database or its disk is read-only \(.*\)\. Run .*", stopped.value.code)


def test_up_serves_a_site_that_it_cannot_write_but_not_one_that_is_yet_to_be_built(monkeypatch, capsys):
    served = []
    monkeypatch.setattr(up, "serve", lambda **options: served.append(options) or True)
    with read_only(), pytest.raises(Error):
        call_command("up", port=free_port())
    make_member()
    with read_only():
        call_command("up", port=free_port())
    assert len(served) == 1 and "Pages can be read, but nothing is saved" in capsys.readouterr().err


def test_a_session_stored_by_an_earlier_release_is_still_read(client):
    """Sessions are signed with the name of their store's class, which was `SessionStore` then too."""
    client.force_login(make_member().user)
    data = signing.dumps(dict(client.session), salt="django.contrib.sessions.SessionStore", compress=True)
    Session.objects.update(session_data=data)
    assert client.get("/me/").status_code == 200
