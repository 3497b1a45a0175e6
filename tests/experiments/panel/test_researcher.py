"""A panel from the dashboard and by command."""

import csv
import hashlib
import io
import json
import re
from unittest.mock import Mock

import pytest
from django.core.management import CommandError

from experiments.dashboard.forms import PanelForm
from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment
from experiments.panel import pool
from experiments.panel.choices import PanelChoices
from experiments.studies.selectors import pseudonym
from tests.experiments.panels import (
    ARMS,
    command,
    draft_panel,
    launched_panel,
    report_of,
    tagged_movies,
    take_part,
    work,
)
from tests.factories import make_movie

pytestmark = pytest.mark.django_db
PAGE = "/dashboard/experiments/panel/"


@pytest.fixture(autouse=True)
def _movies():
    tagged_movies()


def rows_of(response):
    return list(csv.reader(io.StringIO(response.text.removeprefix("\ufeff"))))


@pytest.mark.slow
def test_the_model_texts_and_defaults_make_a_usable_draft_that_can_be_edited(admin_client):
    form = {
        name: value for name, value in PanelForm().initial.items() if name not in ("starts_at", "ends_at")
    }
    form |= {"name": "Panel", "movies": 3}
    assert admin_client.post("/dashboard/new-experiment/?design=panel", form).url == PAGE
    refused = admin_client.post(f"{PAGE}edit/", form | {"pool_ids": "1, Alien", "contact": "kept"})
    assert "“Alien” is not a movie’s id" in refused.text and 'value="kept"' in refused.text
    admin_client.post(f"{PAGE}edit/", form | {"planned_raters": 12})
    experiment = Experiment.objects.get()
    assert (experiment.planned_raters, experiment.panel.movies, experiment.arms.count()) == (12, 3, 3)
    assert (
        "voluntary" in experiment.information
        and "how it would read now" in admin_client.get(f"{PAGE}preregistration/").text
    )


@pytest.mark.slow
def test_a_panel_is_planned_from_the_sites_own_lists_both_ways(admin_client):
    draft_panel(participants=40, movies=4)
    plan = command("check", "panel", "--gain", 5)["plan"]
    # Two arms that differ in four tags: sqrt((0.2 x 4 / (9 x 4) + 0.015²) / 40) = 0.0237, times 2.87.
    assert plan.startswith(
        "40 people and 4 movies find a gain of 6.8 points with 80% power, in about 4 minutes"
    )
    assert "A gain of 5 points takes 73 people, or 80 if they disagree strongly." in plan
    assert "that power is 76%" in plan and plan in admin_client.get(PAGE, {"gain": 5}).text


def test_a_panel_that_can_not_run_says_why_and_offers_no_launch(admin_client):
    draft_panel(movies=7)
    page = admin_client.get(PAGE).text
    assert "only 6 of the pool" in page and f"{PAGE}launch/" not in page
    draft_panel("same", rankers=("random", "random"))
    assert "must differ" in command("check", "same")["plan"]


def test_a_drafts_pages_rank_its_pool_once_and_again_after_an_edit_or_new_tags(admin_client, monkeypatch):
    draft = draft_panel()
    monkeypatch.setattr(pool, "build_pool", building := Mock(wraps=pool.build_pool))
    pages = [admin_client.get(PAGE + page).text for page in ("", "walk-through/", "preregistration/", "")]
    assert building.call_count == 1 and all("Film 5" in pages[place] for place in (0, 3))
    make_movie("Newcomer", tags={"new": 1})
    assert "Newcomer" in admin_client.get(PAGE).text
    lifecycle.edit_draft(
        experiment=draft, name="x", rankers=ARMS, planned_raters=2, panel=PanelChoices(movies=3, pool_size=4)
    )
    assert "Newcomer" not in admin_client.get(PAGE).text


def test_the_preregistration_downloads_as_it_was_hashed(admin_client):
    launched_panel()
    shown = re.search(r'id="hash">(\w+)', admin_client.get(f"{PAGE}preregistration/").text)[1]
    file = admin_client.get(f"{PAGE}preregistration/?json").content
    assert hashlib.sha256(file).hexdigest() == shown == command("preregistration", "panel")["sha256"]
    assert [arm["ranker"] for arm in json.loads(file)["arms"]] == list(ARMS)


@pytest.mark.slow
def test_the_list_to_pay_and_the_key_go_with_the_erased_ids(admin_client, tmp_path):
    panel = launched_panel(checks=2, failures_allowed=0)
    take_part(panel, "slow", movies=1).panel.participants.update(seen_at="2020-01-01T00:00Z")
    careful = take_part(panel, "=ann")
    assert (
        "once the panel has closed"
        in admin_client.post(f"{PAGE}manage/erase_ids/", {"sure": 1}, follow=True).text
    )
    take_part(panel, "bo", answer=lambda _: "up")
    assert [row["state"] for row in command("participants", "panel", "--key", tmp_path / "key.csv")] == [
        "timed out",
        "finished",
        "failed checks",
    ]
    to_pay = rows_of(admin_client.get(f"{PAGE}participants/?csv=to-pay"))
    assert to_pay == [["recruiter_id", "state"], ["'=ann", "finished"], ["bo", "failed checks"]]
    assert f"ann,{pseudonym(panel, careful.member_id)}" in (tmp_path / "key.csv").read_text()
    page = admin_client.post(f"{PAGE}manage/erase_ids/", {"sure": 1}, follow=True)
    assert "=ann" not in page.text and len(rows_of(admin_client.get(f"{PAGE}participants/?csv=key"))) == 1
    assert "ids have been erased" in admin_client.get("/join/panel/?pid=bo").text


@pytest.mark.slow
def test_a_participant_is_excluded_by_their_recruiters_id_which_the_report_never_holds():
    panel = launched_panel(participants=3)
    take_part(panel, "ann-from-class"), take_part(panel, "bo")
    command("exclude", "panel", "--member", "ann-from-class", "--reason", "A duplicate")
    report = report_of(panel)
    assert report["raters"] == report["panel"]["participants"]["in_headline"] == 1
    assert "ann-from-class" not in json.dumps(report)


@pytest.mark.slow
def test_a_second_wave_starts_with_one_button_and_only_once(admin_client):
    panel = launched_panel()
    take_part(panel), take_part(panel)
    page = admin_client.post(f"{PAGE}manage/next_wave/", {"launch": 1}, follow=True)
    assert "/join/panel-wave-2/" in page.text and "DONE42" not in page.text
    with pytest.raises(CommandError, match="has its next wave already"):
        command("next-wave", "panel")


def test_a_panel_is_drafted_by_command_with_a_text_as_windows_saves_it(tmp_path):
    (tmp_path / "consent.txt").write_bytes("Chère personne,\r\n\r\nMerci à vous d’être là.".encode("utf-16"))
    options = ["--movies", 2, "--participants", 5, "--information", tmp_path / "consent.txt"]
    made = command("create", "panel", "--design", "panel", *options)
    assert (made["design"], made["link"]) == ("panel", "http://127.0.0.1:8000/join/panel/")
    assert Experiment.objects.get().information == "Chère personne,\n\nMerci à vous d’être là."
    with pytest.raises(CommandError, match="--movies is only for --design panel"):
        command("create", "other", "--movies", 2)


@pytest.mark.slow
def test_stopping_a_small_panel_says_how_many_would_count(admin_client):
    panel = launched_panel(participants=3)
    take_part(panel), take_part(panel, "bot")
    command("exclude", "panel", "--member", "bot", "--reason", "A bot")
    assert "1 of the 3 planned participants would count" in admin_client.get(f"{PAGE}manage/").text


@pytest.mark.slow
def test_erasing_the_ids_warns_of_someone_still_at_work(admin_client):
    panel = launched_panel()
    slow = take_part(panel, "slow", movies=1)
    command("stop", "panel", "--reason", "Enough")
    assert "1 participant is still at work" in admin_client.get(f"{PAGE}participants/").text
    work(slow)
    assert "still at work" not in admin_client.get(f"{PAGE}participants/").text
