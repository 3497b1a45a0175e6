"""A running panel hides its differences, and which test it gets depends on whether anyone looked."""

import io
import json
from importlib import import_module
from unittest.mock import Mock

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection

from experiments import results
from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment, StoredReport
from experiments.studies.selectors import LOOKED
from tagging import clock
from tests.experiments.exports import assert_the_scripts_give_the_report
from tests.experiments.pages import verdict
from tests.experiments.panels import (
    draft_panel,
    launched_panel,
    opinions,
    report_of,
    tagged_movies,
    take_part,
)

pytestmark = pytest.mark.django_db
PAGE = "/dashboard/experiments/panel/"


def short_panel(people=3, planned=40):
    tagged_movies(2)
    panel = launched_panel(participants=planned, movies=1)
    for number in range(people):
        take_part(panel, f"id-{number}", answer=opinions(number))
    return panel


def printed(*words):
    call_command("experiment", *map(str, words), stdout=(out := io.StringIO()))
    return out.getvalue()


def looks(panel):
    return [entry["action"] for entry in report_of(panel)["audit"]].count(LOOKED)


def test_a_running_panels_report_is_the_same_whatever_was_answered():
    panel = short_panel()
    with clock.at(clock.now()):
        before = report_of(panel)
        panel.credited_thumbs.update(value=-1)
        apps.get_model("experiments", "Judgement").objects.update(answer="cant-tell")
        assert report_of(panel) == before == json.loads(StoredReport.objects.get().text)
    assert (before["hidden"], before["raters"], before["verdict"]["outcome"]) == (True, 3, "too early")
    assert [arm["ups"] for arm in before["arms"].values()] == [None, None]


@pytest.mark.slow
def test_every_route_shows_only_progress(admin_client, tmp_path):
    panel, progress = short_panel(), "3 of 40 participants have finished. The differences are hidden"
    for address in (PAGE, "/dashboard/", "/dashboard/experiments/", "/api/v1/experiments/panel/"):
        assert progress in admin_client.get(address).text
    for file in ("svg=precision", "svg=differences", "csv=arms", "csv=contrasts&as_of=1", "csv=tags_1"):
        assert admin_client.get(f"{PAGE}?{file}").status_code == 404
    for model in ("judgement", "creditedthumb"):
        assert admin_client.get(f"/admin/experiments/{model}/").context["cl"].result_count == 0
    assert "An export would show the differences" in admin_client.get(f"{PAGE}export/", follow=True).text
    with pytest.raises(CommandError, match="--look"):
        printed("export", "panel", tmp_path)
    assert progress in printed("report", "panel") and "%" not in printed("report", "panel")
    assert (results.log_precision(), list(tmp_path.iterdir()), looks(panel)) == (0, [], 0)


@pytest.mark.parametrize("ending", ["stop", "deadline"])
def test_a_panel_that_falls_short_unseen_gets_the_ordinary_test(ending):
    panel = short_panel(4)
    if ending == "stop":
        lifecycle.stop(experiment=panel, reason="The class is over")
    with clock.at(panel.ends_at):
        lifecycle.look(experiment=panel)  # from a stale tab
        report = report_of(panel)
        assert (report["always_valid"], report["verdict"]["winner"], looks(panel)) == (False, "tag-length", 0)


@pytest.mark.slow
def test_a_look_is_logged_once_and_makes_the_intervals_always_valid_to_the_end(admin_client):
    panel = short_panel(9, planned=10)
    admin_client.post(f"{PAGE}manage/look/")
    assert report_of(panel)["hidden"]
    page = admin_client.post(f"{PAGE}manage/look/", {"sure": "on"}, follow=True)
    assert verdict(page).startswith("tag-length wins")
    assert "tag-length wins" in printed("report", "panel", "--look") and looks(panel) == 1
    take_part(panel, "id-last", answer=opinions(1))
    report = report_of(panel)
    (contrast,) = report["contrasts"]
    assert (report["state"], report["always_valid"]) == ("finished", True)
    assert 0 < contrast["low"] < contrast["jackknife"]["low"]
    assert "Since the differences were on view from" in printed("report", "panel")


def test_the_commands_flag_looks():
    panel = short_panel(2)
    assert not json.loads(printed("report", "panel", "--look", "--json"))["hidden"] and looks(panel) == 1


def test_the_upgrade_takes_only_a_running_panel_as_seen():
    short_panel(0), draft_panel("draft")
    Experiment.objects.filter(pk=launched_panel("full").pk).update(filled_at=clock.now())
    migration = import_module("experiments.migrations.0008_looked_at")
    migration.mark_running_panels_as_seen(apps, Mock(connection=connection))
    assert [each.slug for each in Experiment.objects.exclude(looked_at=None)] == ["panel"]


@pytest.mark.slow
@pytest.mark.parametrize(("people", "seen"), [(0, False), (1, False), (4, True), (14, True), (31, True)])
def test_the_exported_scripts_reproduce_the_verdict(people, seen, tmp_path):
    panel = short_panel(people)
    if seen:
        lifecycle.look(experiment=panel)
    lifecycle.stop(experiment=panel, reason="Enough")
    printed("export", "panel", tmp_path)
    assert bool(report_of(panel)["verdict"]["winner"]) == (people >= 14)
    assert_the_scripts_give_the_report(tmp_path)


@pytest.mark.slow
def test_a_lead_that_goes_with_the_answers_of_those_who_left_is_not_claimed(admin_client, tmp_path):
    tagged_movies(2)
    panel = launched_panel(participants=40)
    for number in range(4):
        take_part(panel, f"fan-{number}", answer=opinions(number))
        take_part(
            panel, f"critic-{number}", answer=lambda tag: "down" if "long" in tag.name else "up", movies=1
        )
    lifecycle.stop(experiment=panel, reason="Enough")
    (contrast,) = report_of(panel)["contrasts"]
    assert (contrast["significant"], contrast["claimed"]) == (True, False)
    page = admin_client.get(PAGE)
    assert verdict(page).startswith("Inconclusive") and "but not when everyone’s answers" in verdict(page)
    printed("export", "panel", tmp_path)
    assert_the_scripts_give_the_report(tmp_path)
