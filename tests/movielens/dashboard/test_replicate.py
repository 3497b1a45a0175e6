"""The replicate command, its document and its page."""

import csv
import json
import re
import shlex
from base64 import b64decode
from contextlib import ExitStack
from dataclasses import astuple
from io import StringIO
from random import Random

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from experiments.models import Experiment
from experiments.replication import claims, labels, services
from experiments.replication.claims import Claim, verdict
from experiments.replication.correlations import correlations
from experiments.replication.exhibits import claims_table
from experiments.replication.offline import allowing_for_rivals
from experiments.replication.studies import Study, change_with_density, density_claims, live_claims
from experiments.simulation.panel import Recruits
from experiments.simulation.taste import Taste
from experiments.tasks import replicate as replicate_task
from tagging import clock
from tagging.common.access import RESEARCHERS
from tagging.common.site import update_site
from tagging.datasets.records import RatingRecord, ThumbRecord
from tagging.models import JobRun, Member, MovieTag, SurveyRating
from tagging.ranking.evaluation.intervals import REPLAYS, Measurement
from tagging.ranking.evaluation.results import Interval
from tagging.site.selectors import current_site
from tagging.transfer.importing import store_records
from tests.experiments import panels
from tests.factories import make_member
from tests.labelled import make_labelled_site

pytestmark = pytest.mark.django_db
PAGE = "/dashboard/replication/"


def run(*words):
    out = StringIO()
    call_command(*words, stdout=out, stderr=StringIO(), verbosity=0)
    return out.getvalue()


@pytest.fixture
def replicate(tmp_path):
    def replicate(*words):
        result = json.loads(run("replicate", f"--out={tmp_path}", "--json", *words))
        return result, (tmp_path / "replication.html").read_text(encoding="utf-8")

    return replicate


@pytest.fixture
def later():
    with ExitStack() as clocks:
        yield clocks


def commands(question):
    return [command for need in question["needs"] for command in need["commands"]]


def follow(command):
    run(*shlex.split(command)[1:])


def pairs():
    return list(MovieTag.objects.order_by("pk").values_list("movie", "tag__key"))


@pytest.mark.parametrize(
    ("main", "further", "expected"),
    [
        ([(0.1, 0.3), (0.01, 0.2)], (-0.3, -0.1), "agrees"),
        ([(0.1, 0.3), (0, 0.2)], (0.1, 0.2), "can't tell"),
        ([(0.1, 0.3), None], (0.1, 0.2), "can't tell"),
        ([(0.1, 0.3), None, (-0.2, -0.01)], (0.1, 0.2), "disagrees"),
    ],
)
def test_a_verdict_follows_the_intervals_of_the_main_claims(main, further, expected):
    def claim(ends, **more):
        return Claim("", "", ends and Interval(sum(ends) / 2, *ends), **more)

    assert verdict([*(claim(ends, main=True) for ends in main), claim(further)]) == expected


def test_an_interval_just_below_zero_is_not_shown_as_reaching_above_it():
    claim = Claim("", "", Interval(-0.0172, -0.0344, -0.000002), main=True)
    found = claims.question("RQ2", [claim], evidence="", needs=[])
    assert found["verdict"] == "disagrees" and "−3.4 to −0.0" in found["ours"]
    assert "−3.4 to −0.0" in claims_table(found).rows[0]


def test_an_empty_site_gets_the_papers_answers_and_what_to_collect(replicate):
    result, page = replicate()
    assert [(q["id"], q["verdict"]) for q in result["questions"]] == [
        (f"RQ{n}", "can't tell") for n in "1234"
    ]
    assert all(commands(question)[0] == "taglens import_data ml-latest" for question in result["questions"])
    assert len(result["rankers"]) == 21 and not any(each["ours"] for each in result["rankers"].values())
    assert result["rankers"]["all-implicit-explicit"]["paper"] == 0.658
    assert "0.658" in page and "49.1%" in page and "no labels yet" in page
    assert not re.search(r'<link|<script|(src|href)="(?!#|data:)', page)


def test_another_catalogue_is_not_told_to_import_movielens(replicate):
    update_site(about_films=False, item_singular="book", item_plural="books")
    _, page = replicate()
    assert "ml-latest" not in page and "itemId" in page and "this site is about books" in page


def test_a_wrong_study_or_folder_is_refused_before_any_work(replicate):
    panels.tagged_movies()
    panels.draft_panel("draft")
    for option, cause in (
        ("--study=x", "no experiment"),
        ("--study=draft", "a draft"),
        (f"--out={__file__}", "write"),
    ):
        with pytest.raises(CommandError, match=cause):
            replicate(option)
    assert not JobRun.objects.filter(job=services.JOB).exists()


def test_a_running_panels_differences_stay_hidden(replicate):
    panels.tagged_movies()
    panel = panels.launched_panel(participants=40, movies=4)
    for number in range(8):
        panels.take_part(panel, f"id-{number}", answer=panels.opinions(number))
    result, page = replicate("--study=panel")
    assert result["study"] is None and result["labels"] == []
    assert not any(c["ours"] for q in (*result["questions"], result["live_study"]) for c in q["claims"])
    assert "8 of 40 participants have finished" in page and "<img" not in page
    assert commands(result["live_study"]) == ["taglens experiment report panel"]
    follow(commands(result["live_study"])[0])
    assert Experiment.objects.get().hides_differences


def test_each_origin_of_labels_is_a_set_of_its_own(monkeypatch):
    make_labelled_site(ratings=0)
    applied = pairs()[:60]
    monkeypatch.setattr(labels, "shipped_labels", lambda shown: [(*pair, 4) for pair in applied])

    def origins():
        return [(each.origin, each.simulated, each.count) for each in labels.label_sets(current_site())]

    assert origins() == [("model", False, 60)] and not SurveyRating.objects.exists()
    for source, stars in ("tag-genome", 5), ("survey", 1), ("simulated:x", 2):
        store_records(ratings=[RatingRecord("1", *pair, stars) for pair in applied], source=source)
    store_records(thumbs=[ThumbRecord("1", *applied[0], True, None)], source="host")
    movie_tag = MovieTag.objects.first()
    SurveyRating.objects.create(
        member=Member.objects.create(), movie=movie_tag.movie, tag=movie_tag.tag, stars=3
    )
    assert origins() == [
        ("survey", False, 1),
        ("import", False, 60),
        ("thumbs", False, 1),
        ("genome", False, 60),
        ("survey", True, 60),
        ("model", False, 60),
    ]


def test_an_open_question_gives_the_verdict_of_other_labels():
    answers = {"RQ2": {"verdict": "can't tell"}, "RQ3": {"verdict": "agrees", "ours": "The lead is 5."}}
    other = {"name": "Panels’ answers", "answers": answers}
    _, rq2, rq3 = services._from_labels(None, [other], current_site())
    assert rq3["verdict"] == "can't tell"
    assert rq3["ours"].endswith("“agrees”: Panels’ answers.\nThe lead is 5.")
    assert "other labels" not in rq2["ours"]


@pytest.mark.slow
def test_the_interval_of_a_correlation_covers_the_true_one():
    random, truth = np.random.default_rng(0), np.linspace(0.4, 0.7, 11)[:, None].repeat(3, axis=1)
    truth[:, 2] += random.normal(0, 0.05, 11)
    covered = 0
    for _ in range(10):
        rankers = []
        for scores in truth[:, :, None] + random.normal(0, 0.3, (11, 3, 200)):
            values = scores.mean(axis=1)
            shifts = [(values[:, None] - scores) / 199]
            rankers.append(Measurement(values, shifts, np.full(3, 200), np.zeros(0), np.zeros((2, REPLAYS))))
        found = correlations(rankers).lead
        covered += found.low <= 1 - np.corrcoef(truth[:, 0], truth[:, 2])[0, 1] <= found.high
        assert found.high - found.low < 0.4
    assert covered >= 9


def made_up_study(chance, rankers=("num-item-apps", "all-implicit-explicit"), seed=0, **report):
    random = Random(seed)
    rows = [
        (f"m{member}", ranker, random.random() < chance(ranker, density), density)
        for member in range(60)
        for ranker in rankers
        for density in (5, 20, 90) * 8
    ]
    arms = {ranker: {"ranker": ranker} for ranker in rankers}
    difference = {"difference": -0.1, "low": -0.15, "high": -0.05, "significant": True}
    contrasts = [{"a": rankers[1], "b": rankers[0], **difference}]
    bins = [{"low": n, "high": n, "label": str(n), "contrasts": contrasts} for n in (5, 20, 90)]
    usual = {"health": [], "planned_raters": 60, "always_valid": False, "contrasts": contrasts}
    return Study({"arms": arms, "bins": bins, **usual, **report}, rows, thumbs_at_start=0)


@pytest.mark.parametrize(("slope", "expected"), [(0.3, "agrees"), (0, "can't tell"), (-0.3, "disagrees")])
def test_rq4_finds_a_lead_that_grows_or_shrinks_with_density(slope, expected):
    study = made_up_study(lambda ranker, density: 0.5 + slope * (density == 90 and ranker != "num-item-apps"))
    assert verdict(density_claims(study)) == expected


def test_rq4s_intervals_cover_the_planted_changes():
    def chance(ranker, density):
        return 0.4 + 0.3 * (density == 90 and ranker != "num-item-apps")

    covered = np.zeros(2)
    for seed in range(100):
        rise, growth, *_ = density_claims(made_up_study(chance, seed=seed))
        covered += rise.ours.low < 0.15 < rise.ours.high, growth.ours.low < 0.3 < growth.ours.high
    assert all(90 <= times < 100 for times in covered)


def test_a_running_studys_trend_has_a_wider_interval():
    ended, running = (
        change_with_density(made_up_study(lambda *_: 0.5, always_valid=valid), {"num-item-apps": 1})
        for valid in (False, True)
    )
    assert ended.value == running.value and running.high - running.low > 1.4 * (ended.high - ended.low)


def test_a_lead_counts_only_in_a_sound_study_whose_ranker_had_thumbs():
    def lead(**report):
        return live_claims(made_up_study(lambda *_: 0.5, **report))[2]

    assert (lead().ours, lead().paper, lead().verdict) == (Interval(0.1, 0.05, 0.15), 0.071, "agrees")
    assert lead(panel={}).verdict == lead(health=[{"status": "alarm", "message": ""}]).verdict == "can't tell"


@pytest.mark.slow
def test_a_survey_gives_the_evaluations_own_scores_beside_the_papers(replicate):
    make_labelled_site()
    result, page = replicate()
    evaluation = json.loads(run("evaluate", "--json", "--rankers=all-implicit,num-users"))["rankers"]
    assert all(result["rankers"][name]["ours"] == found["item_top_n"] for name, found in evaluation.items())
    rq1, rq2, rq3, _ = result["questions"]
    gain = next(claim for claim in rq2["claims"] if claim["text"] == "all-implicit beats num-item-apps")
    assert gain["ours"] == evaluation["all-implicit"]["gain"]
    assert rq1["claims"][0]["ours"]["value"] == result["evaluation"]["agreement"][0]["spearman"]
    assert rq3["verdict"] == "can't tell" and not any(claim["ours"] for claim in rq3["claims"])
    first = result["evaluation"]["forward_selection"][0]["feature"]
    assert "can’t know who gave them" in page and f"it chose {first}" in page
    assert "Table 2" in page and "prison · quentin tarantino" in page
    figures = [b64decode(svg).decode() for svg in re.findall(r'base64,([^"]+)" width', page)]
    assert len(figures) == 2 and all(">The paper<" in svg for svg in figures)


@pytest.mark.slow
def test_the_commands_that_it_gives_collect_what_was_lacking(replicate, tmp_path, monkeypatch, later):
    make_labelled_site(ratings=0)
    before, _ = replicate()
    create, launch, next_wave = commands(before["questions"][2])

    def take(slug, first):
        recruits = Recruits(panel=Experiment.objects.get(slug=slug).panel, taste=Taste(1), rng=Random(first))
        for number in range(first, first + 20):
            recruits.take_part(number)
        later.enter_context(clock.at(recruits.now))

    follow(f"{create} --participants 20 --movies 8")
    follow(launch)
    take("replication", 0)
    result, page = replicate()
    assert result["labels"][0]["origin"] == "panel" and "only tags that some ranker showed" in page
    assert all(claim["ours"] for claim in result["questions"][2]["claims"])
    assert "only 0 thumbs" in result["live_study"]["ours"] and "Figure 7" in page

    follow(next_wave)
    take("replication-wave-2", 20)
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "ratings.csv").open("w") as ratings, (tmp_path / "searches.csv").open("w") as searches:
        rows = [(user, movie, tag, 1 + len(tag) % 5) for user, (movie, tag) in enumerate(pairs())]
        csv.writer(ratings).writerows([("userId", "movieId", "tag", "rating"), *rows[:20]])
        csv.writer(searches).writerows([("userId", "tag"), *((row[0], row[2]) for row in rows)])
    for command in {*commands(before["questions"][1]), *commands(result["questions"][1])}:
        follow(command)
    result, _ = replicate()
    assert result["study"]["slug"] == "replication-wave-2" and result["rankers"]["num-searches"]["ours"]
    assert all(claim["ours"] for claim in result["live_study"]["claims"])
    assert [each["origin"] for each in result["labels"]] == ["panel", "import"]


def test_the_false_start_is_reported_once_its_panel_has_run(replicate):
    panels.tagged_movies()
    create, launch = commands(replicate()[0]["false_start"])
    follow(f"{create} --participants 12 --movies 4 --checks 0 --rankers num-item-apps,tag-length")
    follow(launch)
    panel, random = Experiment.objects.get(), Random(0)
    for _ in range(12):
        panels.take_part(panel, answer=lambda _: random.choice(["up", "down"]))
    result, page = replicate()
    effect, ours = panels.report_of(panel)["counts"]["effect"], result["false_start"]["claims"][0]["ours"]
    assert ours == {key: effect[key] for key in ("value", "low", "high")} and '<table id="counts"' in page
    assert "“false-start” showed them on a random half" in page and "We asked recruited people" in page


def test_the_page_shows_what_a_job_stored_and_never_evaluates(client, monkeypatch):
    client.force_login(make_member(group=RESEARCHERS).user)
    panels.tagged_movies()
    panels.finished_panel()
    assert "RQ1" not in client.get(PAGE).text
    assert "no experiment" in client.post(PAGE, {"study": "gone"}, follow=True).text
    assert "Waiting for a worker" in client.post(PAGE, {"study": "panel"}, follow=True).text
    replicate_task()
    monkeypatch.delattr(services, "_replicate")
    assert "The study has no arm for all-implicit" in client.get(PAGE).text
    assert "num-item-apps" in client.get(f"{PAGE}?svg=precision").text
    assert "0.42" in client.get(f"{PAGE}?csv=arms").text
    download = client.get(f"{PAGE}?download")
    assert "replication.html" in download["Content-Disposition"] and "data:image/svg" in download.text
    assert "id-left" not in json.dumps(JobRun.objects.get(job=services.JOB).result)


def test_losing_to_the_best_of_many_rivals_takes_a_wider_margin():
    lead = Interval(-0.04, -0.07, -0.01)
    assert allowing_for_rivals(lead, 1).high == pytest.approx(-0.01)
    assert astuple(allowing_for_rivals(lead, 10)) == pytest.approx((-0.04, -0.07, 0.003), abs=1e-4)
