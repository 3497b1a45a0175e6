import json
import re
from html import unescape
from xml.etree import ElementTree

import pytest

from experiments import results, tasks
from experiments.lifecycle import exclusions
from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment, Exposure, StoredReport
from experiments.presentation.table import points
from experiments.results import daily, services
from experiments.results.report import build_report
from tagging.common.site import update_site
from tagging.models import Application, AuditEntry, Member, Site, TagSearch
from tagging.tags.services import apply_tag
from tests.experiments.pages import downloads, rows_of, table, verdict
from tests.experiments.studies import (
    day,
    draft,
    expose,
    launched,
    on_day,
    rate,
    rate_with_a_winner,
    tagged_movie,
)
from tests.factories import make_member, make_movie

pytestmark = pytest.mark.usefixtures("half_a_day_into_the_study", "researcher")
PAGE = "/dashboard/experiments/study/"
HOSTILE = "=1+1 <script>alert('$x$')</script>"


def test_the_pages_and_acts_are_for_researchers_only(client, study):
    paths = ["/dashboard/", "/dashboard/experiments/", "/dashboard/new-experiment/"]
    paths += [PAGE + rest for rest in ("", "?csv=arms", "edit/", "preview/", "manage/", "export/")]
    for group in (None, "Moderators"):
        client.force_login(make_member(group=group).user)
        assert {client.get(path).status_code for path in paths} == {403}
        assert client.post(f"{PAGE}manage/stop/", {"reason": "x"}).status_code == 403


@pytest.mark.slow
def test_a_result_leads_with_its_verdict_and_every_figure_and_table_downloads(client, study):
    rate_with_a_winner([tagged_movie() for _ in range(6)])
    assert verdict(client.get(PAGE)).startswith("Too early")
    with on_day(10):
        page = client.get(PAGE)
    assert verdict(page).startswith("tag-length wins")
    assert "result final" in page.text and "A browsing study measures what a community does" in page.text
    assert len(downloads(page, "svg")) == page.text.count("<picture") == 4
    assert len(downloads(page, "csv")) == page.text.count("<table") + 1  # health is a list
    for link in downloads(page, "svg"):
        drawn = "".join(ElementTree.fromstring(client.get(PAGE + link).content).itertext())
        assert "tag-length" in drawn
    assert all(len(rows_of(client.get(PAGE + link))) > 1 for link in downloads(page, "csv"))
    on_page, in_file = table(page, "arms"), rows_of(client.get(f"{PAGE}?csv=arms"))[1:]
    assert [[row[0], *row[4:]] for row in on_page] == [[row[0], *row[4:]] for row in in_file]
    assert [row[1] for row in on_page] == [f"{int(row[4]) / int(row[5]):.1%}" for row in in_file]
    assert f'<td class="number">{on_page[0][1]}</td>' in page.text
    assert client.get(f"{PAGE}?svg=nothing").status_code == 404


@pytest.mark.parametrize("raters", [0, 1])
@pytest.mark.parametrize(("number", "outcome"), [(1, "Too early"), (10, "Inconclusive")])
def test_thin_data_reads_not_enough_data(client, study, movie, raters, number, outcome):
    for _ in range(raters):
        rate(Member.objects.create(), movie, noir=1, heist=-1)
    with on_day(number):
        daily.log_precision()
        page = client.get(PAGE)
        assert "Not enough data" in client.get(f"{PAGE}?svg=precision").text
    assert verdict(page) == f"{outcome}: not enough data to compare the arms."
    assert [row[1] for row in table(page, "arms")] == ["not enough data"] * 2
    assert not re.search(r"\b(nan|None)\b|<picture", page.text)


def test_an_empty_arm_is_drawn_as_not_enough_data(client, study, movie):
    for number in range(4):
        rate(Member.objects.create(), movie, noir=1 if number else -1)
    study.credited_thumbs.update(arm=study.arms.first())
    with on_day(10):
        assert [row[1] for row in table(client.get(PAGE), "arms")] == ["75.0%", "not enough data"]
        assert "not enough data" in client.get(f"{PAGE}?svg=precision&narrow&dark").text
        assert client.get(f"{PAGE}?svg=density").status_code == 200


def thumbs_on(page):
    return sum(int(row[5]) for row in table(page, "arms"))


def link_to(page, name):
    return next(link for link in downloads(page, "csv") if link.endswith(f"={name}"))


def test_a_download_comes_from_the_stored_report_and_is_named_after_it(client, study, movie, ann):
    def download(link):
        response = client.get(PAGE + link)
        name = re.search(r'filename="(.*)"', response["Content-Disposition"])[1]
        return name, sum(int(row[5]) for row in rows_of(response)[1:])

    rate(ann, movie, heist=1)
    link = link_to(client.get(PAGE), "arms")
    rate(ann, movie, noir=1)
    with on_day(1):
        assert download(link) == ("study-2024-03-01T120000Z-arms.csv", 1)
        assert download("?csv=arms") == download(link) == ("study-2024-03-02T000000Z-arms.csv", 2)
    with on_day(10):
        assert download(link) == ("study-arms.csv", 2)


@pytest.mark.slow
def test_an_alarm_hides_the_button_that_promotes_the_winner(client, study):
    rate_with_a_winner([tagged_movie() for _ in range(6)])
    with on_day(10):
        assert "Make tag-length the site’s default" in client.get(PAGE).text
        report = json.loads(StoredReport.objects.get().text)
        report["health"][0] |= {"name": "Sample ratio", "status": "alarm"}
        StoredReport.objects.update(text=json.dumps(report))
        page = client.get(PAGE)
    assert verdict(page).startswith("tag-length wins") and "manage/promote/" not in page.text


def test_a_large_study_shows_the_workers_count_and_says_when_it_was_made(client, study, movie, ann, large):
    rate(ann, movie, noir=1)
    tasks.update_reports()
    rate(ann, movie, heist=1)
    lifecycle.pause(experiment=study, reason="A fault")
    with on_day(0.501):
        tasks.update_reports()
        page = client.get(PAGE)
    assert thumbs_on(page) == 1
    assert "Counted on 1 March 2024, 12:00:00 UTC" in page.text and "The study is paused" in page.text
    with on_day(0.51):
        tasks.update_reports()
        assert thumbs_on(client.get(PAGE)) == 2


@pytest.mark.parametrize(
    ("action", "thumbs"), [("exclude_period", 0), ("stop", 1)], ids=["an exclusion", "the end"]
)
@pytest.mark.parametrize("is_large", [False, True])
def test_no_page_shows_a_report_from_before(client, study, movie, ann, action, thumbs, is_large, request):
    rate(ann, movie, noir=1)
    assert thumbs_on(client.get(PAGE)) == 1
    if is_large:
        request.getfixturevalue("large")
    form = {"starts_at": day(0), "ends_at": day(1), "reason": "Outage", "sure": "on"}
    page = client.post(f"{PAGE}manage/{action}/", form, follow=True)
    if is_large:
        assert "is being counted" in page.text and "is being counted" in client.get("/dashboard/").text
        tasks.update_reports()
        page = client.get(PAGE)
    assert (thumbs_on(page), page.context["report"]["frozen"]) == (thumbs, action == "stop")


@pytest.mark.parametrize("action", ["exclusion", "freeze"])
def test_a_count_that_was_overtaken_is_not_stored(study, movie, ann, monkeypatch, action):
    def overtake(*arguments):
        report, same = build_report(*arguments), Experiment.objects.get()
        if action == "exclusion":
            exclusions.exclude_member(experiment=same, member=ann, reason="A bot")
        else:
            lifecycle.stop(experiment=same, reason="Enough")
            results.freeze_ended()
        return report

    rate(ann, movie, noir=1)
    monkeypatch.setattr(services, "build_report", overtake)
    results.count_result(study)
    frozen = [json.loads(stored.text)["frozen"] for stored in StoredReport.objects.all()]
    assert frozen == ([True] if action == "freeze" else [])


def test_a_study_is_drafted_edited_launched_paused_and_stopped_in_the_browser(client):
    form = {"name": "Study", "ranker_0": "random", "ranker_3": "tag-length", "planned_raters": 50}
    assert client.post("/dashboard/new-experiment/", form).url == PAGE
    client.post(f"{PAGE}edit/", form | {"weight_3": 4, "ends_at": "2024-04-01T00:00"})
    client.post(f"{PAGE}manage/launch/")
    study = Experiment.objects.get()
    assert (study.ends_at, [arm.weight for arm in study.arms.all()]) == (day(31), [1, 4])
    assert "is required" in client.post(f"{PAGE}manage/stop/", {"reason": "By mistake"}).text
    for act, state in [("pause", "paused"), ("resume", "running"), ("stop", "stopped")]:
        page = client.post(f"{PAGE}manage/{act}/", {"reason": "Because", "sure": "on"}, follow=True)
        assert page.context["report"]["state"] == state
    assert ["Paused", "Because", "rae"] in [row[1:] for row in table(page, "audit")]
    assert "is stopped, so it" in client.post(f"{PAGE}manage/pause/", {"reason": "Late"}, follow=True).text


def test_a_study_stopped_before_its_start_shows_no_end_date(client):
    lifecycle.stop(experiment=launched(starts_at=day(5)), reason="Wrong arms")
    assert "Stopped before its start on 6 Mar 2024" in client.get(PAGE).text


def test_a_refused_form_says_why_and_keeps_what_was_typed(client, study):
    form = {"name": "Study", "ranker_0": "random", "ranker_1": "random", "planned_raters": 777}
    page = client.post("/dashboard/new-experiment/", form)
    assert "There already is an experiment" in page.text
    assert 'value="777"' in page.text
    page = client.post(f"{PAGE}manage/exclude_member/", {"member": "nobody", "reason": "A long story"})
    assert "There is no member" in page.text
    assert 'value="A long story"' in page.text


def test_names_and_reasons_stay_text_in_pages_and_spreadsheets(client, ann):
    study, movie = draft(name=HOSTILE), tagged_movie(["noir", HOSTILE])
    lifecycle.launch(experiment=study)
    rate(ann, movie, noir=1)
    client.post(f"{PAGE}manage/exclude_member/", {"member": ann.pk, "reason": HOSTILE})
    for path in ("/dashboard/", PAGE, f"{PAGE}manage/", f"{PAGE}preview/"):
        text = client.get(path).text
        assert "<script>alert" not in text
        assert "&lt;script&gt;alert" in text
    for path in ("?csv=audit", "?csv=exclusions", "preview/?csv=preview"):
        cells = [cell for row in rows_of(client.get(PAGE + path)) for cell in row]
        assert f"'{HOSTILE}" in cells
        assert HOSTILE not in cells


def test_a_simulated_sites_files_say_so(client, study):
    update_site(kind=Site.Kind.SIMULATED)
    assert rows_of(client.get(f"{PAGE}?csv=arms"))[1][-1] == "simulated"
    assert "Simulated data" in client.get(f"{PAGE}?svg=precision").text


def test_a_preview_shows_every_arm_and_logs_nothing(client, study):
    movie = make_movie(tags={"short": 2, "a good deal longer": 1})
    acts = AuditEntry.objects.count()
    for query in ("lantern", movie.pk):
        assert rows_of(client.get(f"{PAGE}preview/", {"q": query, "csv": "preview"})) == [
            ["Position", "num-item-apps", "tag-length"],
            ["1", "short", "a good deal longer"],
            ["2", "a good deal longer", "short"],
        ]
    assert "No movie has" in client.get(f"{PAGE}preview/", {"q": "9" * 30}).text
    assert (Exposure.objects.count(), TagSearch.objects.count(), AuditEntry.objects.count()) == (0, 0, acts)


def test_a_preview_takes_a_number_as_a_title_before_an_id(client, study):
    number = str(make_movie().pk)
    titled = make_movie(title=f"{number} (2019)")
    assert client.get(f"{PAGE}preview/", {"q": number}).context["match"].movie == titled


def test_staff_need_no_exclusion(client, study):
    page = client.post(f"{PAGE}manage/exclude_member/", {"member": "rae", "reason": "Staff"})
    assert "(rae) takes no part in this study" in page.text


def test_the_overview_draws_the_community_over_time(client, movie, ann):
    with on_day(2):
        rate(ann, movie, noir=1)
        page = client.get("/dashboard/")
        assert "<svg" in client.get("/dashboard/?svg=rated").text
    assert len(downloads(page, "svg")) == 4
    assert table(page, "applications")[-1] == ["2024-03-03", "3"]
    assert table(page, "rated")[0] == ["2024-03-03", "33.3%"]
    assert {row[1] for row in table(page, "jobs")} == {"Never run"}


def test_an_undated_event_counts_from_the_start_although_its_tag_has_dated_ones(client, movie, ann):
    Application.objects.update(created_at=None)
    rate(ann, movie, noir=1)
    with on_day(2):
        apply_tag(member=ann, movie=movie, name="noir")
        assert table(client.get("/dashboard/"), "rated")[0] == ["2024-03-01", "33.3%"]


def test_an_alarm_stands_beside_the_verdict_wherever_that_shows(client, study):
    expose(study, 500, 700)
    for path in ("/dashboard/", "/dashboard/experiments/", PAGE):
        assert "Don't trust the verdict" in unescape(client.get(path).text)


@pytest.mark.parametrize(("gap", "text"), [(-0.0004, "+0.0"), (-0.0006, "−0.1"), (0.071, "+7.1")])
def test_a_difference_that_rounds_to_nothing_has_no_minus_sign(gap, text):
    assert points(gap) == text
