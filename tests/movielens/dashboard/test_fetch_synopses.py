"""Fetching synopses, from a fake Wikimedia server. Waits are recorded instead of slept."""

import json
import re
from datetime import timedelta
from io import StringIO
from types import SimpleNamespace

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.utils import timezone

from tagging.catalogue import fetching
from tagging.common import jobs
from tagging.films import web
from tagging.films import wikimedia as client_module
from tagging.models import ArticleLookup, JobRun, Movie, Synopsis
from tagging.suggestions import suggesting
from tests.factories import make_member, make_movie
from tests.wikimedia import FakeWikimedia, Fault, api_error, closed_address, point_at, serving

pytestmark = pytest.mark.django_db
CONTACT = "films@example.org"
PAGE, FETCH = "/dashboard/suggestions/", "/dashboard/suggestions/fetch/"


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(fetching, "sleep", waited.append)
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waited.append))
    monkeypatch.setattr(client_module, "SLOW_ANSWER", 1_000)
    return waited


@pytest.fixture(autouse=True)
def wikimedia(settings, monkeypatch, waits):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    settings.TAGLENS_CONTACT = CONTACT
    with serving(FakeWikimedia()) as server:
        point_at(server.url, settings)
        yield server


@pytest.fixture
def researcher(client):
    client.force_login(make_member(group="Researchers").user)


def listed(imdb_id, num_apps=0):
    """A movie whose id is its IMDb id."""
    make_movie(id=imdb_id)
    Movie.objects.filter(pk=imdb_id).update(imdb_id=imdb_id, num_apps=num_apps)


def films(wikimedia, count):
    for number in range(1, count + 1):
        listed(number)
        wikimedia.add(number, f"Film {number}", f"Film {number} is a film.")


def fetch(*arguments):
    printed = StringIO()
    call_command("fetch_synopses", "--json", *arguments, stdout=printed, stderr=StringIO())
    return json.loads(printed.getvalue())


def texts():
    return dict(Synopsis.objects.values_list("pk", "text"))


def asked_ids(wikimedia):
    return [list(map(int, re.findall(r"tt(\d+)", one["query"]))) for one in wikimedia.asked("/sparql")]


def test_a_lead_is_stored_and_shown_with_its_source_and_licence(client, wikimedia):
    listed(211915)
    wikimedia.add(211915, "Amélie & Co? (film)", "Amélie ( ) is a <b>film</b> (; French).\nShe  helps.\n\n")
    assert fetch()["fetched"] == 1
    assert texts() == {211915: "Amélie is a <b>film</b> (French).\n\nShe helps."}
    source = "https://en.wikipedia.org/wiki/Am%C3%A9lie_%26_Co%3F_(film)"
    page = client.get("/movies/211915/").text
    assert "&lt;b&gt;film" in page and "<p>She helps.</p></details>" in page
    assert re.search(rf'href="{re.escape(source)}"[^>]*>“Amélie &amp; Co\? \(film\)” on Wikipedia<', page)
    assert re.search(r'href="https://creativecommons.org/licenses/by-sa/4.0/"[^>]*>CC BY-SA 4.0<', page)
    movie = client.get("/api/v1/movies/211915/").json()
    assert (movie["synopsis_source"], movie["synopsis_licence"]) == (source, "CC BY-SA 4.0")


def test_requests_name_a_contact_come_in_batches_and_leave_a_pause(wikimedia, waits):
    films(wikimedia, 103)
    assert fetch()["fetched"] == 103
    assert list(map(len, asked_ids(wikimedia))) == [100, 3]
    assert '"tt0000001"' in wikimedia.asked("/sparql")[0]["query"]
    pages = wikimedia.asked("/w/api.php")
    assert [one["titles"].count("|") + 1 for one in pages] == [20] * 5 + [3]
    assert {one["maxlag"] for one in pages} == {"5"}
    assert waits == [0] + [1] * 7
    for *_, headers in wikimedia.requests:
        assert re.fullmatch(rf"TagLensBot/\S+ \({CONTACT}\) python-requests/\S+", headers["User-Agent"])
        assert "gzip" in headers["Accept-Encoding"]


def test_a_slow_answer_earns_a_longer_pause(wikimedia, waits, monkeypatch):
    monkeypatch.setattr(client_module, "SLOW_ANSWER", 0)
    films(wikimedia, 1)
    fetch()
    assert waits == [0, 5]


def test_an_answer_in_parts_is_continued_and_a_moved_page_is_followed(wikimedia):
    films(wikimedia, 4)
    listed(9)
    wikimedia.add(9, "old_name")
    wikimedia.pages["Z"] = {"extract": "Moved twice.", "pageprops": {"wikibase_item": "Q9"}}
    wikimedia.redirects = {"Old name": "Y", "Y": "Z"}
    wikimedia.extracts_at_once = 2
    assert fetch()["fetched"] == 5
    assert [one.get("excontinue") for one in wikimedia.asked("/w/api.php")] == [None, "2", "4"]
    assert Synopsis.objects.get(text="Moved twice.", pk=9).source == "https://en.wikipedia.org/wiki/Z"


def test_a_page_about_something_else_is_no_synopsis(wikimedia):
    for number in range(1, 7):
        listed(number)
    wikimedia.add(1, "Short")
    wikimedia.pages["Director"] = {"extract": "She directs films.", "pageprops": {"wikibase_item": "Q77"}}
    wikimedia.add(2, "Heat", "Heat may refer to:", disambiguation="")
    wikimedia.add(3, "Deleted")
    wikimedia.add(4, "Blank", " \n")
    wikimedia.add(5, "Loop")
    wikimedia.redirects = {"Short": "Director", "Loop": "Pool", "Pool": "Loop"}
    assert fetch()["no_article"] == 6
    assert texts() == {}


def test_of_several_items_with_one_id_the_oldest_film_is_taken_for_every_movie_that_has_it(wikimedia):
    listed(1)
    listed(2)
    Movie.objects.update(imdb_id=1)
    wikimedia.add(1, "Remake", "A later film.", item=100)
    wikimedia.add(1, "Novel", "A novel.\nIt became a film.", item=5)
    wikimedia.add(1, "Film", "A film.", item=20)
    fetch()
    assert texts() == {1: "A film.", 2: "A film."}


def test_the_most_tagged_come_first_and_the_next_run_goes_on(wikimedia):
    for number, applications in enumerate([0, 9, 5, 7], 1):
        listed(number, applications)
    wikimedia.add(2, "Two", "A film.")
    make_movie()
    missing = {"waiting": 2, "looked_up": 1, "without_imdb_id": 1}
    assert fetch("--limit", "2") == {
        "what": "synopses",
        "looked_up": 2,
        "fetched": 1,
        "no_article": 1,
        "missing": missing,
    }
    fetch()
    assert fetch()["looked_up"] == 0
    assert asked_ids(wikimedia) == [[2, 4], [1, 3]]


def test_a_movie_is_looked_up_again_after_ninety_days_or_with_a_new_id_but_not_once_found(wikimedia):
    films(wikimedia, 1)
    listed(2)
    listed(3)
    fetch()
    Synopsis.objects.all().delete()
    Movie.objects.filter(pk=3).update(imdb_id=33)
    fetch()
    for days in (89, 91):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            fetch()
    assert asked_ids(wikimedia) == [[1, 2, 3], [33], [2, 33]]


def test_nothing_that_staff_do_before_or_meanwhile_is_overwritten(wikimedia, monkeypatch):
    films(wikimedia, 5)
    Synopsis.objects.create(movie_id=1, text="Ours.")

    def meanwhile(seconds):
        if seconds:
            Synopsis.objects.create(movie_id=2, text="Just written.")
            Movie.objects.filter(pk=3).delete()
            Movie.objects.filter(pk=4).update(imdb_id=44)

    monkeypatch.setattr(fetching, "sleep", meanwhile)
    assert fetch()["fetched"] == 1
    assert asked_ids(wikimedia) == [[2, 3, 4, 5]]
    assert texts() == {1: "Ours.", 2: "Just written.", 5: "Film 5 is a film."}


TEMPORARY = {
    "429": ([Fault(429, "Slow down", (("Retry-After", "37"),))], [37]),
    "503": ([Fault(503, "<html>")] * 3, [20, 40]),
    "dropped": ([Fault(drops=True)], []),
    "silent": ([Fault(hangs=True)], []),
}


@pytest.mark.parametrize(("faults", "backoff"), TEMPORARY.values(), ids=TEMPORARY)
def test_a_temporary_fault_is_retried(wikimedia, waits, monkeypatch, faults, backoff):
    if faults[0].hangs:
        monkeypatch.setattr(web, "READ_TIMEOUT", 0.5)
    films(wikimedia, 1)
    wikimedia.faults += [None, *faults]
    assert fetch()["fetched"] == 1
    assert waits == [0, 1, *backoff]


LASTING = {
    "too many 500 error responses": [Fault(500)] * 4,
    "429 Client Error": [Fault(429)],
    "refused the request: About maxlag": [api_error("maxlag", "8")],
    "is cut short": [Fault(200, '{"query": {"pa')],
    "403 Client Error": [Fault(403)],
    "refused the request: About badvalue": [api_error("badvalue")],
    "is some other page": [Fault(200, "<html>Sign in to the guest network")],
    "not in the expected form: KeyError": [Fault(200, '{"query": {"pages": [{"ns": 0}]}}')],
    "not in the expected form: AttributeError": [Fault(200, "[]")],
    "does not end": [Fault(200, '{"continue": {"excontinue": 0}, "query": {}}')] * 2,
}


@pytest.mark.parametrize(("cause", "faults"), LASTING.items(), ids=LASTING)
def test_a_lasting_fault_keeps_earlier_batches_and_marks_no_movie(wikimedia, monkeypatch, cause, faults):
    monkeypatch.setattr(fetching, "BATCH", 2)
    films(wikimedia, 3)
    wikimedia.faults += [None, None, None, *faults]
    with pytest.raises(CommandError, match=f"{cause}.*Looked up 2 of 3 movies.*Fetch again"):
        fetch()
    assert not wikimedia.faults
    assert (len(texts()), ArticleLookup.objects.count()) == (2, 2)
    assert fetch()["fetched"] == 1


def test_a_server_that_never_answers_is_given_up(wikimedia, monkeypatch, waits):
    monkeypatch.setattr(web, "READ_TIMEOUT", 0.05)
    listed(1)
    wikimedia.faults += [Fault(hangs=True)] * 4
    with pytest.raises(CommandError, match=r"Wikidata failed: .{,250}timed out.*Looked up 0 of 1"):
        fetch()
    assert waits == [0, 20, 40]


def test_without_a_network_it_says_so_at_once(settings, waits):
    listed(1)
    point_at(closed_address(), settings)
    with pytest.raises(CommandError, match=r"Wikidata failed.*Connection refused"):
        fetch()
    assert (waits, ArticleLookup.objects.count()) == ([0], 0)


def test_ctrl_c_keeps_what_was_stored_and_frees_the_job(wikimedia, monkeypatch):
    def interrupt(seconds):
        if Synopsis.objects.exists():
            raise KeyboardInterrupt

    monkeypatch.setattr(fetching, "BATCH", 1)
    films(wikimedia, 2)
    with monkeypatch.context() as patch, pytest.raises(CommandError, match="Stopped"):
        patch.setattr(fetching, "sleep", interrupt)
        fetch()
    assert JobRun.objects.get().state == JobRun.State.CANCELLED
    assert fetch()["fetched"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--contact, or in TAGLENS_CONTACT"),
        (("--contact", "me"), "must be an email address"),
        (("--contact", "a@example.org\nX: y"), "must be an email address"),
        (("--contact", "zoë@example.org"), "without spaces or accents"),
        (("--contact", CONTACT, "--limit", "0"), "1 or more"),
    ],
)
def test_nothing_is_sent_without_a_contact_or_with_a_wrong_limit(wikimedia, settings, arguments, cause):
    settings.TAGLENS_CONTACT = ""
    listed(1)
    with pytest.raises(CommandError, match=cause):
        fetch(*arguments)
    assert wikimedia.requests == []


def test_the_button_fetches_and_then_trains(
    client, researcher, wikimedia, django_capture_on_commit_callbacks
):
    films(wikimedia, 3)
    assert f'value="{CONTACT}"' in client.get(PAGE).text
    assert "must be an email address" in client.post(FETCH, {"contact": "me"}).text
    with django_capture_on_commit_callbacks(execute=True):
        for _ in range(2):
            client.post(FETCH, {"contact": "https://example.org/me", "limit": 2})
        assert ">Stop</button>" in client.get(PAGE).text
    assert JobRun.objects.get(job=fetching.JOB).state == JobRun.State.DONE
    assert JobRun.objects.filter(job=suggesting.JOB, night=None, state=JobRun.State.DONE).count() == 1
    page = client.get(PAGE).text
    assert "stored 2 synopses" in page and "1 movie without a synopsis can be looked up" in page
    assert 'value="https://example.org/me"' in page


def test_a_lost_message_is_made_up_and_a_failure_shows_on_the_page(client, researcher, settings, catch_up):
    listed(1)
    point_at(closed_address(), settings)
    client.post(FETCH, {"contact": CONTACT})
    catch_up()
    assert "Connection refused" in client.get(PAGE).text
    assert "the job failed" not in client.get("/dashboard/").text


def test_staff_see_progress_and_can_stop_it_and_no_second_fetch_starts(
    client, researcher, wikimedia, monkeypatch
):
    monkeypatch.setattr(fetching, "BATCH", 1)
    films(wikimedia, 2)
    run, seen = fetching.queue_fetch(contact=CONTACT, limit=None), []

    def look_and_stop(seconds):
        if Synopsis.objects.exists():
            seen.append(client.get(f"/dashboard/runs/{run.pk}/progress/").json())
            with pytest.raises(CommandError, match="A fetch is already running"):
                fetch()
            client.post(f"{FETCH}stop/")

    monkeypatch.setattr(fetching, "sleep", look_and_stop)
    with pytest.raises(jobs.RunKilledError):
        fetching.fetch_queued()
    message = "Looked up 1 of 2 movies, and found a synopsis for 1."
    assert seen == [{"queued": False, "ended": False, "progress": 0.5, "message": message}]
    assert (len(wikimedia.requests), list(texts())) == (2, [1])
    assert "The last fetch was stopped" in client.get(PAGE).text


def test_only_researchers_fetch(client, member):
    assert [client.post(f"{FETCH}{rest}").status_code for rest in ("", "stop/")] == [403, 403]
