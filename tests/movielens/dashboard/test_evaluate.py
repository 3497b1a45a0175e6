"""The evaluate command, and the page that runs it as a job."""

import csv
import json
import re
import runpy
from io import StringIO
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from django.core.management import CommandError, call_command
from django.db.models import Min
from django.utils import timezone

from experiments.evaluation.summary import answer, basis
from experiments.models import Participant
from tagging.common import jobs
from tagging.common.access import RESEARCHERS
from tagging.models import JobRun, Member, SurveyRating, Thumb
from tagging.ranking.learning.labels import KINDS
from tagging.tasks import evaluate_rankers
from tests.experiments.panels import launched_panel, report_of, take_part
from tests.factories import make_member
from tests.labelled import make_labelled_site
from tests.needs import ROOT

pytestmark = pytest.mark.django_db
PAGE = "/dashboard/evaluation/"
FORM = {"group": "member-movie", "min_tags": 4, "seed": 0, "shuffles": 1, "kinds": KINDS}


def evaluate(*words):
    out = StringIO()
    call_command("evaluate", "--shuffles=1", *words, stdout=out, stderr=StringIO())
    return out.getvalue()


@pytest.fixture
def staff(client):
    client.force_login(make_member(group=RESEARCHERS).user)
    return client


@pytest.mark.slow
def test_the_command_gives_the_same_figures_as_json_text_and_files(tmp_path):
    make_labelled_site()
    asked = ["--group=movie", "--rankers=all-implicit, global-avg"]
    (held_out := tmp_path / "held_out_scores.csv").touch()
    held_out.chmod(0o644)
    found = json.loads(evaluate(*asked, "--json", f"--out={tmp_path}"))
    assert held_out.stat().st_mode & 0o777 == 0o600
    learned, baseline = found["rankers"]["all-implicit"], found["rankers"]["num-item-apps"]
    assert found["groups"] >= 30 and len(found["rankers"]) == 3
    assert learned["gain"]["value"] == pytest.approx(learned["item_top_n"] - baseline["item_top_n"])
    assert found["rankers"]["global-avg"]["item_top_n"] is None

    with (tmp_path / "figure5.csv").open(encoding="utf-8-sig") as file:
        drawn = {row["Ranker"]: row["item-top-3"] for row in csv.DictReader(file)}
    assert (float(drawn["all-implicit"]), drawn["global-avg"]) == (learned["item_top_n"], "")
    texts = set(ElementTree.parse(tmp_path / "figure5.svg").getroot().itertext())
    assert {f"{learned['item_top_n']:.3f}", "no data"} <= texts
    printed = evaluate(*asked, "--shared")
    assert re.search(r"global-avg +no data", printed) and "Only the first application" in printed


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--json", "needs 200 ratings or thumbs .* there were 0. Please collect"),
        ("--rankers=best", "Choose from"),
        ("--min-tags=0", "1 or more"),
        ("--seed=-1", "0 or more"),
        ("--shuffles=101", "1 to 100"),
        (f"--out={__file__}", "Could not write"),
    ],
)
def test_the_command_names_what_is_wrong(option, cause):
    with pytest.raises(CommandError, match=cause):
        evaluate(option)


def test_the_page_asks_for_a_kind_of_label_if_none_is_ticked(staff):
    page = staff.post(PAGE, FORM | {"kinds": []}).text
    assert "<legend>Labels</legend>" in page and "Tick at least one kind of label." in page
    assert not JobRun.objects.filter(job="evaluate").exists()


@pytest.mark.slow
def test_the_page_queues_a_job_shows_its_progress_and_then_its_result(staff, monkeypatch):
    make_labelled_site()
    assert "Waiting for a worker" in staff.post(PAGE, FORM, follow=True).text
    assert "already waiting" in staff.post(PAGE, FORM, follow=True).text
    run, seen, report = JobRun.objects.get(job="evaluate"), [], jobs.report_progress

    def watch(*step):
        report(*step)
        if "num-users" in step[-1]:
            seen.append(staff.get(f"/dashboard/runs/{run.pk}/progress/").json())

    monkeypatch.setattr(jobs, "report_progress", watch)
    evaluate_rankers()
    assert 0 < seen[0]["progress"] < seen[1]["progress"] < 1 and not seen[1]["ended"]
    page = staff.get(PAGE).text
    assert "judged valuable" in page and "Not tested for lack of data: 10 of" in page
    assert set(re.findall(r'href="\?svg=(\w+)"', page)) == {"gains", "figure4", "figure5"}
    tables = re.findall(r'<table id="(\w+)"', page)
    assert len(tables) == 10 and set(re.findall(r'href="\?csv=(\w+)"', page)) == set(tables)
    run.refresh_from_db()
    rankers = run.result["rankers"]
    untrained = rankers["num-item-apps"]["item_top_n"] + rankers["extended"]["starter_gain"]["value"]
    assert f"<b>{untrained:.3f}</b>" in staff.get("/dashboard/rankers/").text
    assert "The intervals allow for differences between members" in page
    assert "Pearson" in staff.get(f"{PAGE}{run.pk}/?csv=agreement").text


def test_thin_data_gets_advice_in_the_pages_own_words(staff):
    assert "no ratings or thumbs yet" in staff.get(PAGE).text
    make_labelled_site()

    def advice(**options):
        staff.post(PAGE, FORM | options)
        evaluate_rankers()
        page = staff.get(PAGE).text
        assert "--group" not in page and "--min-tags" not in page
        return page

    pooling_would_not_help = advice(min_tags=99)
    assert "99 or more rated tags" in pooling_would_not_help and "Pool raters" not in pooling_would_not_help
    once = SurveyRating.objects.values("movie", "tag").annotate(first=Min("pk")).values("first")
    SurveyRating.objects.exclude(pk__in=once).delete()
    SurveyRating.objects.update(member=make_member())
    one_rater = advice()
    assert "groups from 20 members" in one_rater and "Pool raters and run again" in one_rater


@pytest.mark.slow
def test_a_finished_panels_answers_are_labels_apart_from_thumbs_on_pages():
    make_labelled_site(thumbs=300)
    panel = launched_panel(participants=2, movies=2)
    take_part(panel)
    take_part(panel)
    report_of(panel)
    answers = Thumb.objects.filter(member__in=Participant.objects.values("member")).count()
    found = json.loads(evaluate("--rankers=global-avg", "--labels", "survey", "panel", "--json"))
    assert answers and found["labels"] == {
        "survey": SurveyRating.objects.count(),
        "panel": answers,
        "thumbs": 0,
    }
    assert f"{answers} panel answers. " in basis(found) and "some ranker showed" in basis(found)


def test_the_answer_names_a_tie():
    scores = {"num-item-apps": 0.5, "extended": 0.7, "global-avg": 0.7, "user-avg": None}
    gain = {"value": 0.2, "low": 0.1, "high": 0.3}
    result = {"rankers": {name: {"item_top_n": score, "gain": gain} for name, score in scores.items()}}
    assert answer(result).startswith("extended does best, level with global-avg: ")


@pytest.mark.parametrize("group", ["member-movie", "movie"])
@pytest.mark.slow
def test_the_example_recomputes_item_top_3_from_the_held_out_scores(tmp_path, monkeypatch, group):
    make_labelled_site()
    Member.objects.update(source="", external_id="a name")
    monkeypatch.chdir(tmp_path)
    asked = [f"--group={group}", "--rankers=random,extended", "--shuffles=2", "--json", "--out=results"]
    found = json.loads(evaluate(*asked))
    names = runpy.run_path(ROOT / "examples" / "item_top_3.py")
    for ranker, result in found["rankers"].items():
        assert names["item_top_3"](ranker) == pytest.approx(result["item_top_n"])
    assert found["rankers"]["extended"]["starter_gain"] and not found["rankers"]["random"]["starter_gain"]

    rows = pd.read_csv("results/held_out_scores.csv")
    assert len(rows) == 2 * found["ratings"]
    assert rows["feature:num-item-apps"].equals(rows["score:num-item-apps"])
    stored = SurveyRating.objects.values_list("movie", "tag__key", "stars")
    assert set(zip(rows.movieId, rows.tag, rows.rating, strict=True)) == set(stored)
    assert set(rows.member) == set(range(1, rows.member.nunique() + 1))
    assert "a name" not in Path("results/held_out_scores.csv").read_text(encoding="utf-8")
    scored = rows[rows.scored == 1]
    right = (scored["verdict:extended"] == scored.valuable).groupby([scored.group, scored.tag]).mean()
    assert right.mean() == pytest.approx(found["rankers"]["extended"]["class_acc"])


def test_a_result_stored_with_resampled_groups_opens_and_says_so(staff):
    stored = json.loads(Path(__file__).with_name("evaluation_with_resampled_groups.json").read_text())
    now = timezone.now()
    JobRun.objects.create(job="evaluate", state="done", result=stored, started_at=now, alive_at=now)
    page = staff.get(PAGE).text
    assert answer(stored) in page and "The intervals resample groups" in page
    assert "global-avg" in staff.get(f"{PAGE}?csv=figure5").text
    assert "global-avg" not in staff.get(f"{PAGE}?csv=figure4").text
