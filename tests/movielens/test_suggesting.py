"""The job and the commands that train the suggester and read synopses, on simulated documents."""

import json
from io import BytesIO, StringIO, TextIOWrapper

import pytest
from django.core.management import CommandError, call_command
from django.forms import modelform_factory

from movielens.admin import SynopsisForm
from tagging.common import jobs
from tagging.models import (
    Application,
    JobRun,
    Member,
    MovieTag,
    StoredSuggestion,
    Synopsis,
    SynopsisReading,
    Tag,
    TrainedSuggester,
)
from tagging.suggestions import suggesting
from tagging.suggestions.selectors import movie_suggestions
from tagging.tags.services import apply_tag, store_thumb
from tests.factories import make_member
from tests.movielens.suggested import (
    FOR_ROBOTS,
    FOR_ZOMBIES,
    ROBOTS,
    ZOMBIES,
    offered,
    suggested_movie,
    tag,
    tag_elsewhere,
    with_synopsis,
)
from tests.tagging.suggest.conftest import simulated_documents

pytestmark = pytest.mark.django_db


@pytest.fixture
def elsewhere(db):
    return tag_elsewhere()


@pytest.fixture
def movie(elsewhere, monkeypatch):
    return suggested_movie(monkeypatch)


def vote_down(movie, name):
    store_thumb(member=Member.objects.create(), movie=movie, tag=tag(name), value=-1)


def run(*arguments):
    printed = StringIO()
    call_command(*map(str, arguments), stdout=printed, stderr=StringIO())
    return printed.getvalue()


@pytest.mark.slow
def test_train_learns_from_the_sites_own_synopses_and_tags(client, member, monkeypatch):
    monkeypatch.setattr(suggesting, "BATCH", 7)
    taggers = [Member.objects.create() for _ in range(4)]
    for number, document in enumerate(simulated_documents(24)):
        tagged = with_synopsis(document.text)
        for name in next(iter(document.tags.values()))[:3]:
            apply_tag(member=taggers[number // 6], movie=tagged, name=name)
    untagged, foreign = with_synopsis(ZOMBIES), with_synopsis("Молодой человек приезжает в большой город.")
    printed, notes = StringIO(), StringIO()
    call_command("train", "--json", stdout=printed, stderr=notes)
    assert json.loads(printed.getvalue())["suggestions"] == {"refusal": "", "read": 26}
    assert "The rankers are done" in notes.getvalue() and "26 synopses" in notes.getvalue()
    assert TrainedSuggester.objects.get().documents == 24
    assert {"zombies", "Vera Lind"} <= offered(client, untagged) <= FOR_ZOMBIES
    assert offered(client, foreign) == set()
    client.force_login(make_member(group="Researchers").user)
    assert "does not look like English" in client.get("/dashboard/suggestions/").text


def test_training_passes_over_hidden_disliked_and_suggested_applications(db):
    movie = with_synopsis(ZOMBIES, tags=dict.fromkeys(["kept", "hidden", "here", "spoiler", "disliked"], 1))
    Tag.objects.filter(name="hidden").update(hidden=True)
    MovieTag.objects.filter(tag__name="here").update(hidden=True)
    MovieTag.objects.filter(tag__name="spoiler").update(spoiler=True)
    vote_down(movie, "disliked")
    apply_tag(member=make_member(), movie=movie, name="echo", origin=Application.Origin.SUGGESTED)
    assert [list(document.tags.values()) for document in suggesting._documents()] == [[["kept"]]]


@pytest.mark.slow
def test_the_job_learns_from_genres_and_suggests_by_them(member):
    taggers = [Member.objects.create() for _ in range(5)]
    for number, document in enumerate(simulated_documents(40)):
        genre, name = [("Horror", "gory"), ("Children", "cute")][number // 4 % 2]
        tagged = with_synopsis(document.text, genres=[genre])
        apply_tag(member=taggers[number % 5], movie=tagged, name=name)
    new = [with_synopsis(ZOMBIES, genres=[genre]) for genre in ("Horror", "Children")]
    jobs.run_job(suggesting.JOB, suggesting.train_suggester)
    lists = [[one.name for one in movie_suggestions(movie=movie, viewer=member)] for movie in new]
    assert lists == [["gory"], ["cute"]]


def test_an_untrained_site_says_that_it_is(client):
    movie, untrained = with_synopsis(ZOMBIES), "has not learned to suggest tags yet"
    client.force_login(make_member(group="Researchers").user)
    assert "suggester was not trained. There was too little" in run("train")
    assert untrained in client.get(movie.get_absolute_url()).text
    assert client.get(f"/api/v1/movies/{movie.pk}/suggestions/").json() == {
        "results": [],
        "trained": False,
        "turned_down": [],
    }
    assert untrained in client.post("/api/v1/suggestions/", {"text": ZOMBIES}).json()["error"]["message"]
    dashboard = client.get("/dashboard/suggestions/").text
    assert untrained in dashboard
    assert "it takes 20 English texts" in dashboard
    with pytest.raises(CommandError, match=untrained):
        run("suggest_tags", ZOMBIES)


def test_an_edit_withdraws_suggestions_at_once_and_catch_up_makes_new_ones(client, member, movie, catch_up):
    Synopsis.objects.filter(movie=movie).update(text=ROBOTS + " Café ☕")
    added = with_synopsis(ZOMBIES)
    assert offered(client, movie) == offered(client, added) == set()
    catch_up()
    catch_up()
    assert (offered(client, movie), offered(client, added)) == (FOR_ROBOTS, FOR_ZOMBIES)
    runs = JobRun.objects.filter(job=suggesting.JOB).order_by("pk")
    assert [run.result["read"] for run in runs] == [1, 2]


def test_an_edit_in_the_admin_is_enough_for_catch_up(client, member, movie, catch_up):
    form = modelform_factory(Synopsis, SynopsisForm, ["text"])({"text": ROBOTS}, instance=movie.synopsis)
    form.save()
    catch_up()
    assert offered(client, movie) == FOR_ROBOTS


def test_a_new_version_replaces_the_old_and_clears_a_deleted_movies_rows(admin_client, movie):
    old = TrainedSuggester.objects.get().pk
    assert admin_client.get(f"/admin/tagging/trainedsuggester/{old}/change/").status_code == 200
    kept = with_synopsis(ROBOTS)
    assert admin_client.post(f"/admin/tagging/movie/{movie.pk}/delete/", {"post": "yes"}).status_code == 302
    jobs.run_job(suggesting.JOB, suggesting.train_suggester)
    assert list(SynopsisReading.objects.values_list("pk", "version")) == [
        (kept.pk, TrainedSuggester.objects.get().pk)
    ]
    assert set(StoredSuggestion.objects.values_list("reading", flat=True)) == {kept.pk}
    assert TrainedSuggester.objects.get().pk > old


def test_staff_can_ask_for_training(client, movie, django_capture_on_commit_callbacks):
    old = TrainedSuggester.objects.get().pk
    client.force_login(make_member(group="Researchers").user)
    with django_capture_on_commit_callbacks(execute=True):
        client.post("/dashboard/suggestions/")
    assert TrainedSuggester.objects.get().pk > old


def test_the_command_reads_an_argument_a_file_or_standard_input(movie, tmp_path, monkeypatch):
    expected = run("suggest_tags", ZOMBIES, "--json")
    assert {row["tag"] for row in json.loads(expected)} == FOR_ZOMBIES
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "text").write_text(ZOMBIES, encoding)
        assert run("suggest_tags", "--file", tmp_path / "text", "--json") == expected
    monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO(ZOMBIES.encode())))
    assert run("suggest_tags", "--file", "-", "--json") == expected
    assert "None of the site's tags fits" in run("suggest_tags", "the of and to but the")
    (tmp_path / "long").write_text("word " * 50_000)
    for name, cause in {"long": "over the limit", "missing": "No such file"}.items():
        with pytest.raises(CommandError, match=cause):
            run("suggest_tags", "--file", tmp_path / name)
