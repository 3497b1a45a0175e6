"""What members are offered and may accept, on pages and over the API."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from movielens.accounts.services import delete_account
from tagging.common import jobs
from tagging.common.reading_once import cached_reads
from tagging.models import (
    Member,
    MovieTag,
    StoredSuggestion,
    SuggestionOffer,
    Tag,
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
    FOR_ZOMBIES,
    IN_PLACE,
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


def test_a_tag_that_is_hidden_on_its_only_movie_is_suggested_nowhere(client, member, movie, elsewhere):
    elsewhere.pairs.filter(tag=tag("zombies")).update(hidden=True)
    assert offered(client, movie) == FOR_ZOMBIES - {"zombies"}
    assert "zombies" not in client.post("/api/v1/suggestions/", {"text": ZOMBIES}).text
