"""The survey, through its pages and through the API."""

import pytest
from django.test import Client

from experiments.models import Exposure
from tagging.models import SurveyRating, SurveySheet
from tagging.survey.services import set_survey_open
from tests.factories import make_movie, make_running_experiment
from tests.tagging.moderation.test_moderation import merge

pytestmark = pytest.mark.django_db
API, JSON = "/api/v1/survey/", "application/json"


def open_survey(movies):
    set_survey_open(is_open=True, actor=None)
    return [make_movie(tags=dict.fromkeys(["noir", "rain", "jazz", "<b>bold"], 1)) for _ in range(movies)]


def answer(client, page, act="next", stars="4"):
    sheet = page.context["sheet"]
    fields = {f"tag-{tag.id}": "" for tag in sheet.tags} | {f"tag-{sheet.tags[0].id}": stars}
    return client.post(f"/survey/{sheet.movie.pk}/", {"act": act, **fields}, follow=True)


def test_five_rated_movies_finish_the_survey_and_a_member_may_go_on(client, member):
    open_survey(7)
    make_running_experiment()
    page = answer(client, client.get("/survey/"), "skip")
    assert "3, 4 or 5 stars" in page.text and "&lt;b&gt;bold" in page.text
    for number in range(1, 6):
        assert f"movie {number} of 5" in page.text
        page = answer(client, page)
    assert "completes the survey" in page.text
    page = client.get("/survey/?more")
    assert "That was the last movie" in answer(client, page).text
    assert SurveyRating.objects.count() == 6 and not Exposure.objects.exists()


def test_a_member_stops_and_resumes_on_another_device(client, member):
    open_survey(2)
    page = client.get("/survey/")
    assert "Your place is saved" in answer(client, page, "pause", "2").text
    phone = Client()
    phone.force_login(member.user)
    assert f'name="tag-{page.context["sheet"].tags[0].id}" value="2" checked' in phone.get("/survey/").text


@pytest.mark.parametrize(("stars", "cause"), [("", "at least one"), ("9", "1 to 5"), ("many", "Reload")])
def test_a_wrong_answer_returns_to_the_same_movie_with_its_cause(client, member, stars, cause):
    open_survey(1)
    page = answer(client, client.get("/survey/"), stars=stars)
    assert cause in page.text and "movie 1 of 5" in page.text


def test_a_survey_with_nothing_to_ask_says_why(client, member):
    assert "The survey is closed" in client.get("/survey/").text
    open_survey(0)
    assert "once it has four tags" in client.get("/survey/").text
    assert "Sign in to start" in Client().get("/survey/").text
    assert Client().post("/survey/1/").url.startswith("/accounts/login/")


def test_the_api_takes_the_same_survey_as_the_page(client, member):
    open_survey(2)
    assert client.get(API).json() == {"open": True, "movies_asked": 5, "movies_rated": 0, "movie": None}
    movie = client.post(API + "next/").json()["movie"]
    assert movie == client.post(API + "next/").json()["movie"]
    assert [vars(tag) for tag in client.get("/survey/").context["sheet"].tags] == movie["tags"]

    address, first = f"{API}{movie['id']}/ratings/", movie["tags"][0]["id"]
    saved = client.put(address, {"ratings": [{"tag": first, "stars": 5}], "finish": False}, JSON).json()
    assert [tag["stars"] for tag in saved["movie"]["tags"]] == [5, None, None, None]
    for _ in range(2):
        assert client.put(address, {"ratings": []}, JSON).json()["movies_rated"] == 1
    other = client.post(API + "next/").json()["movie"]
    assert client.post(f"{API}{other['id']}/skip/").json()["movie"] is None
    assert client.post(API + "next/").json()["movie"] is None
    assert list(SurveyRating.objects.values_list("tag", "stars")) == [(first, 5)]
    assert sorted(SurveySheet.objects.values_list("state", flat=True)) == ["rated", "skipped"]


def test_the_api_refuses_in_its_one_shape(client, member):
    (movie,) = open_survey(1)
    tag = client.post(API + "next/").json()["movie"]["tags"][0]["id"]

    def error(ratings, movie_id=movie.pk):
        return client.put(f"{API}{movie_id}/ratings/", {"ratings": ratings}, JSON).json()["error"]

    assert list(error([{"tag": tag, "stars": 6}])["fields"]) == ["ratings.0.stars"]
    assert error([{"tag": tag, "stars": 1}] * 2)["fields"] == {"ratings": ["Rate each tag once."]}
    assert error([{"tag": 10**30, "stars": 1}])["code"] == "refused"
    assert error([], movie_id=7)["code"] == "not_found"
    assert Client().get(API).status_code == 401
    set_survey_open(is_open=False, actor=None)
    assert "closed" in error([{"tag": tag, "stars": 1}])["message"]
    assert client.get(API).json()["movie"] is None and not SurveyRating.objects.exists()


def test_a_page_rendered_before_a_merge_still_saves_its_rating(client, member):
    open_survey(1)
    page = client.get("/survey/")
    make_movie(tags={"other": 1})
    merge(page.context["sheet"].tags[0].name, "other")
    answer(client, page)
    assert list(SurveyRating.objects.values_list("tag__name", "stars")) == [("other", 4)]


def test_the_api_says_which_ratings_it_did_not_save(client, member):
    (movie,) = open_survey(1)
    merged, hidden, *_ = client.post(API + "next/").json()["movie"]["tags"]
    make_movie(tags={"other": 1})
    merge(merged["name"], "other")
    movie.pairs.filter(tag=hidden["id"]).update(hidden=True)
    ratings = [{"tag": tag["id"], "stars": 4} for tag in (merged, hidden)]
    assert client.put(f"{API}{movie.pk}/ratings/", {"ratings": ratings}, JSON).json()["not_saved"] == [
        hidden["id"]
    ]
    assert list(SurveyRating.objects.values_list("tag__name", "stars")) == [("other", 4)]


def test_the_page_says_that_the_stars_of_a_tag_hidden_meanwhile_were_not_saved(client, member):
    (movie,) = open_survey(1)
    page = client.get("/survey/")
    movie.pairs.filter(tag=page.context["sheet"].tags[0].id).update(hidden=True)
    assert "Not saved: your stars for 1 of the tags" in answer(client, page, "pause").text
