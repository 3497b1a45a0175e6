"""The reasons that members get for a movie's tags."""

import re

import pytest
from django.test import Client

from experiments.models import Experiment, Exposure, Pause
from tagging import clock
from tagging.models import MovieTag, Tag
from tagging.ranking import RANKERS
from tagging.training.versions import set_default_ranker
from tests.factories import make_movie, make_running_experiment

pytestmark = pytest.mark.django_db


@pytest.fixture
def movie():
    return make_movie(tags={"noir": 4, "rain": 2, "<i>jazz": 1, "he dies": 1, "spam": 1, "slur": 1})


def explained(client, movie):
    return client.get(f"/api/v1/movies/{movie.pk}/why/").json()["results"]


@pytest.mark.slow
def test_every_ranker_can_be_the_default_and_explains_the_order_it_shows_without_counts(
    client, member, movie
):
    for ranker in RANKERS:
        set_default_ranker(ranker=ranker, actor=None)
        tags, shown = explained(client, movie), client.get(f"/api/v1/movies/{movie.pk}/").json()["tags"]
        assert [tag["id"] for tag in tags] == [tag["id"] for tag in shown] != []
        assert {key for tag in tags for key in tag} == {"id", "name", "spoiler", "reasons"}
        assert not any(re.search(r"\d", reason) for tag in tags for reason in tag["reasons"])


def test_reasons_follow_the_members_own_thumb_and_no_one_elses(client, member, movie):
    noir = Tag.objects.get(key="noir")
    client.put(f"/api/v1/movies/{movie.pk}/tags/{noir.pk}/thumb/", {"value": "down"}, "application/json")
    last = explained(client, movie)[-1]
    assert (last["name"], last["reasons"]) == ("noir", ["You gave it a thumb down for this movie."])
    assert "You gave" in client.get(f"/movies/{movie.pk}/why/").text
    assert "You gave" not in Client().get(f"/movies/{movie.pk}/why/").text


def test_hidden_tags_get_no_reasons_and_a_spoiler_stays_folded(client, movie):
    Tag.objects.filter(key="slur").update(hidden=True)
    MovieTag.objects.filter(tag__key="spam").update(hidden=True)
    MovieTag.objects.filter(tag__key="he dies").update(spoiler=True)
    spoilers = {tag["name"]: tag["spoiler"] for tag in explained(client, movie)}
    assert spoilers == {"noir": False, "rain": False, "<i>jazz": False, "he dies": True}
    page = client.get(f"/movies/{movie.pk}/why/").text
    unfolded = re.sub(r"<details>.*?</details>", "", page, flags=re.DOTALL)
    assert "he dies" in page and "&lt;i&gt;jazz" in unfolded
    assert not re.search("he dies|spam|slur", unfolded)


def test_there_are_no_reasons_from_a_studys_start_to_its_end_even_in_a_pause(client, member, movie):
    study = make_running_experiment()
    Pause.objects.create(experiment=study, started_at=clock.now())
    for reader in (client, Client()):
        page = reader.get(f"/movies/{movie.pk}/why/").text
        assert "A study is comparing" in page and "noir" not in page
        assert reader.get(f"/api/v1/movies/{movie.pk}/why/").json()["error"]["code"] == "refused"
    assert "Why these tags?" not in client.get(f"/movies/{movie.pk}/").text
    Experiment.objects.update(stopped_at=clock.now())
    assert "Why these tags?" in client.get(f"/movies/{movie.pk}/").text
    assert explained(client, movie)[0]["name"] == "noir" and not Exposure.objects.exists()
