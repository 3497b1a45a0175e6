"""A panel that shows application counts on half of each participant's movies."""

import io
import json
import re
from collections import Counter

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from pytest import approx

from benchmarks.studies import counts as calibration_counts
from experiments import stats
from experiments.dashboard.forms import PanelForm
from experiments.export.files import export_study
from experiments.lifecycle import services as lifecycle
from experiments.lifecycle.exclusions import exclude_named
from experiments.models import Experiment, Judgement, Task
from experiments.panel import joining, tasks
from tagging.models import MovieTag, Tag, Thumb
from tests.experiments.exports import assert_the_scripts_give_the_report, rows
from tests.experiments.panels import (
    ARMS,
    finalised,
    launched_panel,
    report_of,
    tagged_movies,
    take_part,
    work,
)
from tests.factories import make_member

pytestmark = pytest.mark.django_db
PAGE = "/dashboard/experiments/panel/"


@pytest.fixture(autouse=True)
def movies():
    return tagged_movies()


def command(*arguments):
    out = io.StringIO()
    call_command("experiment", *map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def swayed(number):
    """Likes the long tags, but beside counts the often applied. One tag in five gets the other answer."""
    rng = np.random.default_rng(number)

    def answer(judgement):
        likes = ("long" in judgement.name) != bool(judgement.count)
        return judgement.expected or ("up" if likes != (rng.random() < 0.2) else "down")

    return answer


def swayed_panel(people=6, planned=6, **design):
    panel = launched_panel(
        participants=planned, movies=6, counts=True, checks=2, failures_allowed=0, **design
    )
    for number in range(people):
        take_part(panel, f"id-{number}", answer=swayed(number))
    return panel


def test_the_effect_and_its_error_are_those_of_leaving_out_each_person():
    rng = np.random.default_rng(0)
    member, arm, shown, up = (rng.integers(size, size=900) for size in (12, 3, 2, 2))

    def effect(kept):
        p = np.array([[up[kept & (arm == a) & (shown == s)].mean() for a in range(3)] for s in (0, 1)])
        return np.diff(p[:, 1] - (p[:, 0] + p[:, 2]) / 2)[0]

    whole, left_out = effect(member >= 0), np.array([effect(member != each) for each in range(12)])
    design = stats.Design(arms=3, planned_raters=12, phase=stats.Phase.FINISHED, panel=True)
    thumbs, rankers = stats.Thumbs(member=member, arm=arm, up=up), ["concise", "num-item-apps", "random"]
    found = stats.counts_effect(thumbs, shown, rankers, design)
    assert (found.value, found.se) == approx((whole, np.sqrt(11 / 12 * ((left_out - whole) ** 2).sum())))
    assert stats.counts_effect(thumbs, shown & (member == 0), rankers, design) is None


@pytest.mark.slow
def test_in_simulation_false_alarms_are_few_and_a_planted_effect_is_found():
    """The bounds are three standard errors of 400 panels."""
    rates = calibration_counts.measure(calibration_counts.Case(calibration_counts.MILD), 400)
    assert rates["false alarms"] == approx(0.05, abs=0.033)
    assert rates["power"] > 0.74


def test_each_person_sees_the_counts_of_the_launch_on_their_own_random_half():
    panel = launched_panel(participants=9, movies=5, counts=True, checks=5)
    at_launch = dict(MovieTag.objects.values_list("tag__name", "num_apps"))
    MovieTag.objects.update(num_apps=99)
    halves = set()
    for number in range(4):
        person = joining.join(panel=panel.panel, recruiter_id=f"id-{number}")
        tasks.say_if_known(participant=person, task_id=tasks.open_task(person).pk, knows=False)
        judged = work(person).tasks.filter(state=Task.State.JUDGED).order_by("pk")
        halves.add(tuple(task.shows_counts for task in judged))
        for task in judged:
            tags = {each.name: each.count for each in task.judgements.filter(expected="")}
            assert tags == {name: at_launch[name] if task.shows_counts else None for name in tags}
            checks = [each.count for each in task.judgements.exclude(expected="")]
            assert len(checks) == 2 and set(checks) <= set(tags.values())
    assert len(halves) > 1 and {sum(half) for half in halves} == {2}


def test_no_other_page_ever_shows_a_count(client, movies):
    MovieTag.objects.filter(tag__name__startswith="shared").update(num_apps=7919)
    panel = launched_panel(counts=True, movies=4)
    plain = launched_panel("plain", movies=4)

    def shows_it(url):
        page = client.get(url, follow=True)
        assert page.status_code == 200, url
        return bool(re.search(r"\b7,?919\b", page.text))

    for experiment, expected in ((panel, 2), (plain, 0)):
        assert not shows_it(f"{experiment.panel.join_url}?pid=a")
        person, seen = joining.join(panel=experiment.panel, recruiter_id="a"), 0
        url = person.get_absolute_url()
        while task := tasks.open_task(person):
            assert not shows_it(url)
            tasks.say_if_known(participant=person, task_id=task.pk, knows=True)
            seen += shows_it(url)
            work(person, movies=1)
        assert seen == expected and not shows_it(url) and not shows_it(f"{url}withdraw/")
        assert ("whether such numbers sway" in client.get(url).text) == bool(expected)

    movie, tag = movies[0].pk, Tag.objects.get(name="shared by both arms 0").pk
    pages = f"/ /movies/ /movies/?q=film /movies/{movie}/ /movies/{movie}/why/ /movies/{movie}/compare/"
    api = f"movies/ movies/{movie}/ movies/{movie}/why/"
    urls = [*pages.split(), f"/tags/{tag}/", *(f"/api/v1/{route}" for route in api.split())]
    assert not list(filter(shows_it, urls))
    client.force_login(make_member("ann").user)
    assert not list(filter(shows_it, [*urls, "/survey/", "/me/"]))


def test_the_verdict_and_the_thumbs_rest_on_the_half_without_counts(admin_client):
    panel = swayed_panel()
    report = finalised(panel)
    counts = report["counts"]
    assert (report["verdict"]["winner"], counts["favours"]) == ("tag-length", "most applied")
    assert report["thumbs"] == counts["without"]["thumbs"] == counts["with"]["thumbs"] == 6 * 3 * 6
    assert report["without_exclusions"]["thumbs"] == sum(part["thumbs"] for part in report["bins"]) == 108
    assert report["panel"]["arms"]["tag-length"]["tags_per_movie"] == 3
    without, beside = (counts[half]["contrasts"][0]["difference"] for half in ("without", "with"))
    assert beside < 0 < without and counts["effect"]["value"] == approx(without - beside)

    unswayed = Judgement.objects.filter(count=None, expected="")
    assert Counter(Thumb.objects.values_list("member", "tag")) == Counter(
        unswayed.values_list("task__participant__member", "tag")
    )
    assert counts["sentence"] in admin_client.get(PAGE).text
    assert "With counts" in admin_client.get(f"{PAGE}?svg=counts").text
    assert "Counts changed the lead of num-item-apps" in command("report", "panel")


def test_it_is_hidden_until_a_look_which_makes_it_always_valid(admin_client):
    panel = swayed_panel(people=9, planned=12)
    assert report_of(panel)["counts"] is None
    assert "favours" not in admin_client.get(PAGE).text + command("report", "panel")
    lifecycle.look(experiment=panel)
    effect = report_of(panel)["counts"]["effect"]
    assert effect["high"] - effect["value"] > 3 * effect["se"]  # the t test's is 2.3


def test_an_effect_that_needs_an_exclusion_is_not_claimed():
    panel = swayed_panel(people=8, planned=14)
    for number in range(6):
        take_part(panel, f"contrary-{number}", answer=contrary)
        exclude_named(experiment=panel, member=f"contrary-{number}", reason="Contrary")
    counts = report_of(panel)["counts"]
    assert counts["effect"]["low"] > 0 > counts["effect_with_everyone"]["low"]
    assert counts["favours"] is None and "not with everyone’s" in counts["sentence"]


def contrary(judgement):
    return judgement.expected or ("up" if ("long" in judgement.name) == bool(judgement.count) else "down")


@pytest.mark.slow
@pytest.mark.parametrize("people", [0, 1, 6, 10])
def test_the_export_and_its_scripts_know_the_factor(tmp_path, people):
    """Ten people are read at a look, and the others after a stop."""
    panel = swayed_panel(people=people, planned=12, rankers=("random", *ARMS))
    if people > 1:
        take_part(panel, "left", answer=swayed(99), movies=3)
    if people == 10:
        lifecycle.look(experiment=panel)
    else:
        lifecycle.stop(experiment=panel, reason="Enough")
        finalised(panel)
    export_study(experiment=Experiment.objects.get(), folder=tmp_path)
    assert_the_scripts_give_the_report(tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert bool(report["counts"]["effect"]) == (people > 1)
    assert len(rows(tmp_path / "thumbs.csv")) == report["thumbs"]
    beside = {(row["member"], row["movie"]) for row in rows(tmp_path / "judgements.csv") if row["count"]}
    for name in ("thumb_details.csv", "exposures.csv"):
        assert {
            (row["member"], row["movie"]) for row in rows(tmp_path / name) if row["page"] == "counts"
        } == beside
    methods = (tmp_path / "methods.md").read_text()
    assert "On 3 of each participant’s movies" in methods and report["counts"]["sentence"] in methods
    assert "| `count` |" in (tmp_path / "codebook.md").read_text() and (tmp_path / "counts.svg").exists()


def test_the_plan_and_the_preregistration_know_the_factor():
    def preregistered(slug, *options):
        command("create", slug, "--design", "panel", "--rankers", ",".join(ARMS), *options)
        plan = json.loads(command("check", slug, "--json"))["plan"]
        command("launch", slug)
        return plan, json.loads(Experiment.objects.get(slug=slug).panel.preregistration)

    plan, fixed = preregistered("counts", "--movies", 6, "--counts")
    _, half = preregistered("half", "--movies", 3)
    assert "counts" not in half and fixed["smallest_gain_points"] == half["smallest_gain_points"]
    # A difference between two halves has twice the variance of one.
    effect = fixed["counts"]["smallest_effect_points"]
    assert effect == approx(2**0.5 * half["smallest_gain_points"], rel=0.02)
    assert f"found from {effect} points" in plan and "numbers sway" in fixed["debrief"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "only for --design panel"),
        ("--design panel --rankers concise,random", "one arm must be num-item-apps"),
        ("--design panel --rankers num-item-apps,num-item-apps", "another must not"),
        ("--design panel --movies 1", "from 2 to"),
    ],
)
def test_a_design_that_cannot_test_counts_is_refused(options, message):
    with pytest.raises(CommandError, match=message):
        command("create", "panel", "--counts", *options.split())
    assert not Experiment.objects.exists()


def test_the_form_turns_counts_on_and_off(admin_client):
    form = {name: value for name, value in PanelForm().initial.items() if not name.endswith("_at")}
    form |= {"name": "Panel", "movies": 4}
    admin_client.post("/dashboard/new-experiment/?design=panel", form | {"counts": "on"})
    assert "Do counts favour" in admin_client.get(f"{PAGE}preregistration/").text
    seen = admin_client.get(f"{PAGE}edit/").context["form"]["seen"].value()
    admin_client.post(f"{PAGE}edit/", form | {"seen": seen})
    assert not Experiment.objects.get().panel.counts
