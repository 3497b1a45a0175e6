"""A panel's result on its page, in the API and by command."""

import io
import re
from html import unescape

import pytest
from django.core.management import call_command

from experiments import results
from experiments.lifecycle import services as lifecycle
from tests.experiments.pages import downloads, rows_of, table, verdict
from tests.experiments.panels import ARMS, finished_panel, launched_panel, opinions, tagged_movies, take_part
from tests.factories import make_movie

pytestmark = pytest.mark.django_db
PAGE = "/dashboard/experiments/panel/"
MEASURES = "A panel measures what people say when asked"
FOR_BROWSING = r"(?i)paper's p|two-proportion|sample ratio|over time|per 1,000|first thumb|by page|busiest"


@pytest.fixture(autouse=True)
def _movies():
    tagged_movies()


@pytest.mark.slow
def test_the_page_has_the_verdict_the_figures_and_each_arms_cant_tell_share(admin_client):
    finished_panel()
    page = admin_client.get(PAGE)
    assert verdict(page).startswith("tag-length wins") and MEASURES in page.text
    assert not re.search(FOR_BROWSING, unescape(page.text))
    # Of 6 x 4 movies: the shared tag gets 12 ups, p 4, q only "can't tell", and both long tags all 24.
    assert [[row[0], row[1], *row[4:]] for row in table(page, "arms")] == [
        ["num-item-apps", "33.3%", "16", "32", "6", "33.3%", "3.00"],
        ["tag-length", "83.3%", "60", "12", "6", "0.0%", "3.00"],
    ]
    chosen_by = {(row[0][0], row[2]) for row in table(page, "tags_1")}
    assert chosen_by == {("p", "num-item-apps"), ("a", "tag-length")}
    assert [link.split("=")[-1] for link in downloads(page, "svg")] == ["precision", "differences", "density"]
    assert all("tag-length" in admin_client.get(PAGE + link).text for link in downloads(page, "svg"))
    assert all(len(rows_of(admin_client.get(PAGE + link))) > 1 for link in downloads(page, "csv"))


@pytest.mark.slow
def test_a_tag_that_made_the_difference_is_pooled_over_its_movies(admin_client):
    tags = {"x": 4, "y": 3, "z": 2, "a very long tag": 1}
    movies = [make_movie(title, tags=tags).pk for title in ("Up", "Heat", "Jaws")]
    panel = launched_panel(movies=3, pool_ids=movies)
    take_part(panel), take_part(panel)
    # Each arm has 18 thumbs and the two have 6 ups, so the effect is (6 - 6 x 6 / 36) / 18.
    first = table(admin_client.get(PAGE), "tags_1")[0]
    assert first == ["a very long tag", "+27.78", "tag-length", "6", "0", "3", "Heat; Jaws"]


@pytest.mark.slow
def test_the_result_with_everyone_stands_beside_the_headline(admin_client):
    finished_panel()
    page = admin_client.get(PAGE)
    assert "With everyone who answered (8, against 6 here), the verdict is the same." in page.text
    # The careless one adds 12 ups of 12 to each arm, and the one who left 1 of 2 and 3 of 3.
    assert [[row[0], row[2]] for row in table(page, "contrasts_both_ways")] == [
        ["Headline", "+50.0"],
        ["Everyone", f"{100 * (75 / 87 - 29 / 62):+.1f}"],
    ]


@pytest.mark.slow
def test_arms_that_showed_the_same_tags_are_tied(admin_client):
    finished_panel(rankers=("num-item-apps", "tag-share"))
    page = admin_client.get(PAGE)
    assert table(page, "contrasts")[0][:2] == ["tag-share vs num-item-apps (tied)", "+0.0"]
    drawn = admin_client.get(f"{PAGE}?svg=differences").text
    assert ">tied<" in drawn and "enough data" not in drawn


@pytest.mark.parametrize("finished", [0, 1])
def test_an_open_panel_is_too_early(admin_client, finished):
    panel = launched_panel()
    for _ in range(finished):
        take_part(panel)
    lifecycle.look(experiment=panel)
    page = admin_client.get(PAGE)
    assert verdict(page).startswith("Too early")
    assert not re.search(rf"{FOR_BROWSING}|(?-i:\b(nan|None)\b)", unescape(page.text))


@pytest.mark.slow
def test_the_api_and_the_command_say_what_a_panel_measures_and_nothing_of_browsing(admin_client):
    finished_panel()
    report = admin_client.get("/api/v1/experiments/panel/").json()
    assert (report["design"], tuple(report["panel"]["arms"])) == ("panel", ARMS)
    assert report["measures"].startswith(MEASURES)
    assert not any(report[key] for key in ("shown", "pages", "first_thumbs", "busiest_share", "daily"))
    assert admin_client.get("/api/v1/experiments/").json()["results"][0]["design"] == "panel"
    call_command("experiment", "report", "panel", stdout=(out := io.StringIO()))
    for words in ("tag-length wins", MEASURES, "Can’t tell", "made the difference", "Everyone"):
        assert words in out.getvalue()
    assert not re.search(FOR_BROWSING, out.getvalue())


@pytest.mark.slow
def test_the_page_says_what_each_arm_is_and_folds_its_statistics_away(admin_client):
    finished_panel()
    page = admin_client.get(PAGE).text
    unfolded = re.sub(r"<details(?! open).*?</details>", "", page, flags=re.DOTALL)
    assert "tag-length</strong> Prefers tags of many letters." in unfolded
    assert "Figure 6 of Sen, Vig and Riedl (2009)" in unfolded
    assert all(word in page and word not in unfolded for word in ("jackknife", "95% low", "SHA-256"))
    assert ">Yes</th>" in page and ">No</th>" in page and ">Thumbs</th>" not in page


@pytest.mark.slow
def test_a_warning_stands_by_the_verdict_only_while_it_can_be_acted_on(admin_client):
    panel = launched_panel(checks=1, failures_allowed=0)
    for is_shown in (True, False):
        take_part(panel, answer=lambda _: "cant-tell")
        assert ("<strong>Attention checks.</strong>" in admin_client.get(PAGE).text) == is_shown


@pytest.mark.slow
def test_a_tiny_panel_shows_no_difference_that_it_could_not_test(admin_client):
    panel = launched_panel()
    take_part(panel), take_part(panel)
    page = admin_client.get(PAGE)
    assert "not enough data" in verdict(page) and table(page, "contrasts")[0][1] == "not enough data"


@pytest.mark.slow
def test_two_inconclusive_results_are_not_said_to_differ(admin_client):
    panel = launched_panel(participants=3)
    take_part(panel, answer=opinions(0)), take_part(panel, answer=lambda _: "down", movies=1)
    lifecycle.stop(experiment=panel, reason="Enough")
    report = results.read_report(panel)
    everyone = report["without_exclusions"]
    assert report["verdict"]["sentence"] != everyone["verdict"]["sentence"]
    assert "(2, against 1 here), the verdict is the same." in admin_client.get(PAGE).text
    assert (everyone["contrasts"][0]["low"], everyone["contrasts"][0]["high"]) == (-1, 1)
