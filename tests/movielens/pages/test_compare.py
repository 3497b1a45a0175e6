import re

import pytest

from experiments.lifecycle import services as lifecycle
from experiments.models import Exposure
from tagging.common.site import update_site
from tagging.models import Site, TagSearch
from tests.experiments.panels import launched_panel, tagged_movies
from tests.factories import make_movie, make_running_experiment

CLOSED = "This page is closed while a study runs"


@pytest.fixture
def movie(db):
    update_site(default_ranker="tag-length")
    return make_movie(id=1, tags={"dvd": 47, "fun": 3, "a <b>long</b> one": 2, "lantern": 1, "heist": 1})


def sides(html):
    lists = re.findall(r'<ul class="pills".*?</ul>', html, re.DOTALL)
    return [re.findall(r'<li( class="only")?><bdi>(.*?)</bdi>', each) for each in lists]


@pytest.mark.parametrize("address", ["/compare/", "/compare/?q=lantern", "/movies/1/compare/"])
def test_a_visitor_sees_both_lists_and_what_differs_but_no_count(client, movie, address):
    html, only, shared = client.get(address).text, ' class="only"', ("", "a &lt;b&gt;long&lt;/b&gt; one")
    assert sides(html) == [
        [(only, "dvd"), (only, "fun"), shared],
        [shared, (only, "lantern"), (only, "heist")],
    ]
    assert "47" not in re.sub("<[^>]+>", "", html)


def test_a_browsing_study_closes_it_also_in_a_pause_until_it_ends(client, movie):
    study = make_running_experiment()
    lifecycle.pause(experiment=study, reason="A check")
    assert CLOSED in client.get("/movies/1/compare/").text
    assert not sides(client.get("/compare/").text)
    assert "compare/" not in client.get("/").text + client.get("/movies/1/").text
    lifecycle.stop(experiment=study, reason="Done")
    assert "/movies/1/compare/" in client.get("/movies/1/").text


def test_a_panel_closes_it_too(client, db):
    tagged_movies()
    launched_panel()
    assert CLOSED in client.get("/compare/").text


def test_the_demo_keeps_it_open_and_logs_nothing(client, member, movie):
    update_site(kind=Site.Kind.DEMO)
    make_running_experiment()
    assert len(sides(client.get("/compare/").text)) == 2
    assert not Exposure.objects.exists()
    assert not TagSearch.objects.exists()
