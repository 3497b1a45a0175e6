"""Suggestions on the site, with a suggester that is trained once on simulated documents."""

import json
from io import BytesIO, StringIO, TextIOWrapper

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.forms import modelform_factory
from django.test.utils import CaptureQueriesContext

from movielens.accounts.services import delete_account
from movielens.admin import SynopsisForm
from tagging.common import jobs
from tagging.common.reading_once import cached_reads
from tagging.models import (
    Application,
    JobRun,
    Member,
    MovieTag,
    StoredSuggestion,
    SuggestionOffer,
    Synopsis,
    SynopsisReading,
    Tag,
    TrainedSuggester,
)
from tagging.moderation.merging import merge_tags
from tagging.moderation.renaming import rename_tag
from tagging.site.members import set_opted_out
from tagging.site.selectors import current_site
from tagging.suggestions import suggesting
from tagging.suggestions.selectors import movie_suggestions
from tagging.tags.services import apply_tag, remove_tag, store_thumb
from tests.factories import make_member, make_movie, make_running_experiment
from tests.movielens.suggested import (
    FOR_ROBOTS,
    FOR_ZOMBIES,
    IN_PLACE,
    ROBOTS,
    ZOMBIES,
    accept,
    in_box,
    offered,
    post,
    suggested_movie,
    tag,
    tag_elsewhere,
    with_synopsis,
)
from tests.tagging.suggest.conftest import simulated_documents

pytestmark = pytest.mark.django_db
JSON = "application/json"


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


def test_a_suggestion_is_no_community_tag_and_is_the_same_in_every_arm(client, movie):
    make_running_experiment()
    assert offered(client, movie) == set()
    lists = set()
    for _ in range(4):
        client.force_login(make_member().user)
        page = client.get(movie.get_absolute_url())
        lists.add(tuple(in_box(page)))
    assert [set(names) for names in lists] == [FOR_ZOMBIES]
    assert "Nobody has tagged this movie yet" in page.text
    assert client.get(f"/api/v1/movies/{movie.pk}/").json()["tags"] == []
    assert not MovieTag.objects.filter(movie=movie).exists()


def test_a_movie_with_five_tags_is_offered_only_what_its_synopsis_says(client, member, movie):
    few, many = (with_synopsis(ZOMBIES, tags={f"tag {n}": 1 for n in range(size)}) for size in (4, 5))
    jobs.run_job(suggesting.JOB, suggesting.read_synopses)
    assert (offered(client, few), offered(client, many)) == (FOR_ZOMBIES, {"zombies", "Vera Lind"})


def test_five_at_most_are_offered_and_spare_ones_move_up(member, movie, django_assert_num_queries):
    for position, letter in enumerate("bcdefg", 4):
        spare = apply_tag(member=member, movie=make_movie(), name=letter * 3)
        StoredSuggestion.objects.create(reading_id=movie.pk, position=position, tag=spare)
    apply_tag(member=member, movie=movie, name="bbb")
    with cached_reads():
        current_site()  # the page has read it already
        with django_assert_num_queries(5):
            assert [one.name for one in movie_suggestions(movie=movie, viewer=member)][3:] == ["ccc", "ddd"]


@pytest.mark.parametrize(("headers", "status"), [(IN_PLACE, 200), ({}, 302)])
def test_one_click_makes_it_the_members_own_and_a_second_changes_nothing(
    client, member, movie, headers, status
):
    offered(client, movie)
    for _ in range(2):
        assert accept(client, movie, "horror", headers=headers).status_code == status
    assert list(movie.applications.values_list("member", "spelling", "origin")) == [
        (member.pk, "horror", "suggested")
    ]
    assert offered(client, movie) == FOR_ZOMBIES - {"horror"}
    assert [offer.tag.name for offer in SuggestionOffer.objects.exclude(accepted_at=None)] == ["horror"]


def test_the_server_decides_what_was_suggested(client, member, movie):
    assert "not suggested for this movie" in accept(client, movie, "robots").text
    offered(client, movie)
    post(client, movie, tags="Zombie, horror")
    assert offered(client, movie) == {"Vera Lind"}
    accept(client, movie, "horror")
    assert set(movie.applications.values_list("origin", flat=True)) == {"typed"}
    assert not SuggestionOffer.objects.exclude(accepted_at=None).exists()


def test_an_offer_stands_after_another_member_takes_it_but_not_once_it_is_hidden(client, member, movie):
    offered(client, movie)
    apply_tag(member=make_member(), movie=movie, name="horror")
    Tag.objects.filter(name="zombies").update(hidden=True)
    assert [accept(client, movie, name).status_code for name in ("horror", "zombies")] == [200, 400]


@pytest.mark.parametrize("cause", ["hidden", "spoiler", "voted down"])
def test_what_was_ruled_out_on_the_movie_stays_out_when_its_application_goes(client, member, movie, cause):
    other = make_member()
    apply_tag(member=other, movie=movie, name="horror")
    if cause == "voted down":
        vote_down(movie, "horror")
    else:
        movie.pairs.update(**{cause: True})
    remove_tag(member=other, movie=movie, tag=tag("horror"))
    assert offered(client, movie) == FOR_ZOMBIES - {"horror"}


def test_actions_on_a_tag_anywhere_count_at_once_for_a_movie_and_for_a_text(client, member, movie, elsewhere):
    def everywhere():
        results = client.post("/api/v1/suggestions/", {"text": ZOMBIES}, JSON).json()["results"]
        assert sorted(one["name"] for one in results) == sorted(offered(client, movie))
        return offered(client, movie)

    rename_tag(tag=tag("zombies"), name="the undead", actor=None)
    assert everywhere() == {"the undead", "horror", "Vera Lind"}
    merge_tags(source=tag("the undead"), target=tag("horror"), actor=None)
    vote_down(elsewhere, "horror")
    assert everywhere() == {"horror", "Vera Lind"}
    vote_down(elsewhere, "horror")
    assert everywhere() == {"Vera Lind"}
    Tag.objects.filter(name="Vera Lind").update(hidden=True)
    assert everywhere() == set()


def test_a_tags_name_stays_text(client, member, movie):
    rename_tag(tag=tag("horror"), name='<b>"horror"', actor=None)
    assert "&lt;b&gt;&quot;horror&quot;" in offered(client, movie)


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


def test_only_a_first_sight_of_the_box_counts_as_an_offer(client, member, movie):
    post(client, movie, tags="from a list of results", next="/movies/?q=lantern")
    assert not SuggestionOffer.objects.exists()
    offered(client, movie)
    with CaptureQueriesContext(connection) as queries:
        offered(client, movie)
    assert all(query["sql"].lstrip().startswith("SELECT") for query in queries)
    assert sorted(SuggestionOffer.objects.values_list("position", flat=True)) == [1, 2, 3]


def test_a_member_who_opted_out_can_accept_and_is_not_logged(client, member, movie):
    set_opted_out(member=member, opted_out=True)
    assert offered(client, movie) == FOR_ZOMBIES
    accept(client, movie, "horror")
    assert movie.applications.get().origin == "suggested"
    assert not SuggestionOffer.objects.exists()


def test_the_dashboard_gives_the_share_of_offers_that_were_accepted(client, member, movie):
    assert client.get("/dashboard/suggestions/").status_code == 403
    offered(client, movie)
    accept(client, movie, "horror")
    accept(client, movie, "zombies")
    post(client, movie, act=f"remove:{tag('zombies').pk}")
    client.force_login(make_member(group="Researchers").user)
    offered(client, movie)
    page = client.get("/dashboard/suggestions/").text
    assert "accepted 40.0% of the suggestions that they were offered: 2 of 5" in page
    assert "1 still applied" in page
    assert "zombies,2,1,0.5" in client.get("/dashboard/suggestions/?csv=tags").text
    assert ",5,2,0.4" in client.get("/dashboard/suggestions/?csv=weeks").text


def test_staff_can_ask_for_training(client, movie, django_capture_on_commit_callbacks):
    old = TrainedSuggester.objects.get().pk
    client.force_login(make_member(group="Researchers").user)
    with django_capture_on_commit_callbacks(execute=True):
        client.post("/dashboard/suggestions/")
    assert TrainedSuggester.objects.get().pk > old


def test_offers_follow_a_merge_are_in_the_members_data_and_leave_with_the_account(client, member, movie):
    accept(client, movie, "zombies")
    merge_tags(source=tag("zombies"), target=tag("horror"), actor=None)
    accepted = {offer.tag.name: bool(offer.accepted_at) for offer in member.offers.all()}
    assert accepted == {"horror": True, "Vera Lind": False}
    assert "horror,accepted" in client.get("/me/data.csv").getvalue().decode()
    delete_account(user=member.user, remove_contributions=False)
    assert not SuggestionOffer.objects.exists()


def test_the_api_offers_and_accepts_without_scores(client, member, movie):
    address = f"/api/v1/movies/{movie.pk}/suggestions/"
    results = client.get(address).json()["results"]
    assert results == [
        {"id": tag(name).pk, "name": name} for name in in_box(client.get(movie.get_absolute_url()))
    ]
    accepted = client.post(f"{address}{results[0]['id']}/accept/")
    assert (accepted.status_code, accepted.json()) == (201, results[0])
    assert movie.applications.get().origin == "suggested"
    assert client.post(f"{address}{tag('robots').pk}/accept/").status_code == 400
    client.logout()
    assert client.get(address).status_code == client.post("/api/v1/suggestions/").status_code == 401


def test_the_api_names_the_cause_when_it_refuses_a_text(client, member):
    causes = {
        "": "empty",
        "Zombies.": "too short",
        "少女が迷い込む": "English",
        "word " * 20_000: "the limit",
    }
    for text, cause in causes.items():
        assert cause in client.post("/api/v1/suggestions/", {"text": text}, JSON).json()["error"]["message"]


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


def test_a_tag_that_is_hidden_on_its_only_movie_is_suggested_nowhere(client, member, movie, elsewhere):
    elsewhere.pairs.filter(tag=tag("zombies")).update(hidden=True)
    assert offered(client, movie) == FOR_ZOMBIES - {"zombies"}
    assert "zombies" not in client.post("/api/v1/suggestions/", {"text": ZOMBIES}).text
