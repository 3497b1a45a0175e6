"""Fetching posters from a fake of TMDB."""

import json
from datetime import timedelta
from io import StringIO
from types import SimpleNamespace

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.utils import timezone

from tagging.catalogue import fetching
from tagging.catalogue.posters import remove_posters, set_poster
from tagging.films import web
from tagging.models import JobRun, Movie, Poster, PosterLookup
from tests.factories import make_member, make_movie
from tests.forms import form_with
from tests.tmdb import TOKEN, FakeTmdb, picture
from tests.wikimedia import Fault, serving

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def tmdb(settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetching, "sleep", lambda seconds: None)
    with serving(FakeTmdb()) as server:
        server.waits = []
        monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=server.waits.append))
        settings.TAGLENS_TMDB_URL, settings.TAGLENS_TMDB_TOKEN = f"{server.url}/3", TOKEN
        for pk in (1, 2):
            listed(pk, tmdb_id=pk, num_apps=pk)
            server.add(pk, picture())
        yield server


def listed(pk, **fields):
    Movie.objects.filter(pk=make_movie(id=pk).pk).update(**fields)


def fetch(*arguments):
    call_command("fetch_posters", "--json", *arguments, stdout=(printed := StringIO()), stderr=StringIO())
    return json.loads(printed.getvalue())


def with_posters():
    return sorted(Movie.objects.exclude(image="").values_list("pk", flat=True))


def test_it_fetches_the_most_tagged_first_by_either_id(tmdb):
    listed(3, tmdb_id=404, imdb_id=33)
    tmdb.add(30, picture(), imdb_id=33)
    for pk, image in ((4, None), (5, b"<html>")):
        listed(pk, tmdb_id=pk)
        tmdb.add(pk, image)
    listed(6)
    fetch("--limit", "1")
    assert with_posters() == [2]
    result = fetch()
    assert [result[name] for name in ("fetched", "no_poster", "unusable")] == [2, 1, 1]
    assert (with_posters(), result["missing"]) == ([1, 2, 3], {"waiting": 1, "without_id": 1})
    assert not any(headers["Authorization"] for path, _, headers in tmdb.requests if path in tmdb.images)


def test_it_respects_what_staff_uploaded_removed_or_corrected(tmdb, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(fetching, "sleep", lambda seconds: set_poster(2, b"own"))
        fetch()
    assert bytes(Poster.objects.get(pk=2).webp) == b"own"
    remove_posters([1])
    assert fetch()["looked_up"] == 0
    Movie.objects.filter(pk=1).update(tmdb_id=2)
    assert fetch()["fetched"] == 1


def test_a_rate_limit_or_a_passing_fault_is_waited_out(tmdb):
    tmdb.faults += [None, Fault(429, "{}", (("Retry-After", "7"),)), Fault(429), Fault(drops=True)]
    assert (fetch()["fetched"], tmdb.waits) == (2, [7, 20, 40])


def test_one_forbidden_image_does_not_hold_up_the_rest(tmdb):
    tmdb.faults += [None, None, Fault(403, "Access denied")]
    assert (fetch()["unusable"], with_posters()) == (1, [1])


LASTING = {
    "does not accept the token": [Fault(401, "{}")],
    "TMDB failed: too many 503": [Fault(503)] * 4,
    "timed out": [Fault(hangs=True)] * 4,
    "too slow": [None, Fault(body="x" * 10_000, trickles=True)],
    "some other page": [Fault(404, "<html>")],
    "not in the expected form": [Fault(200, '{"id": 1}')],
}


@pytest.mark.parametrize(("cause", "faults"), LASTING.items(), ids=LASTING)
def test_a_lasting_fault_keeps_earlier_posters_and_shows_no_token(tmdb, monkeypatch, caplog, cause, faults):
    monkeypatch.setattr(web, "READ_TIMEOUT" if faults[0] and faults[0].hangs else "ANSWER_TIMEOUT", 0.5)
    tmdb.faults += [None, None, None, *faults]
    with pytest.raises(CommandError, match=f"{cause}.*Looked up 1 of 2 movies"):
        fetch()
    assert (with_posters(), PosterLookup.objects.count()) == ([2], 1)
    assert TOKEN not in f"{caplog.text} {JobRun.objects.values().get()}"


@pytest.mark.parametrize("token", ["", "0123456789abcdef" * 2, "a.b.c\nX: y"])
def test_nothing_is_sent_without_a_token(tmdb, settings, token):
    settings.TAGLENS_TMDB_TOKEN = token
    with pytest.raises(CommandError, match="API Read Access Token"):
        fetch()
    assert tmdb.requests == []


def test_a_poster_is_renewed_or_else_deleted_within_six_months(settings):
    def catch_up_after(days):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            fetching.renew_posters()
            fetching.fetch_queued()
        return with_posters()

    fetch("--limit", "1")
    Movie.objects.filter(pk=1).update(num_apps=9)
    assert catch_up_after(151) == [2]
    settings.TAGLENS_TMDB_TOKEN = ""
    assert (catch_up_after(330), catch_up_after(332)) == ([2], [])
    assert not PosterLookup.objects.exists()


def test_the_button_fetches_posters(client, django_capture_on_commit_callbacks):
    client.force_login(make_member(group="Researchers").user)
    form = form_with("posters", client.get("/dashboard/suggestions/"))
    with django_capture_on_commit_callbacks(execute=True):
        client.post("/dashboard/suggestions/fetch/", form | {"posters-limit": 1})
    page = client.get("/dashboard/suggestions/").text
    assert "stored 1 poster " in page and TOKEN not in f"{page} {JobRun.objects.values().get()}"
    assert "not endorsed, certified" in client.get("/about/").text
