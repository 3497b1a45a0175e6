"""The `experiment` command, and the files that it exports."""

import io
import json
import re
import zipfile
from base64 import b64decode
from random import Random
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError, call_command

from experiments.export import codebook
from experiments.models import StoredReport
from experiments.results import daily
from experiments.studies.selectors import pseudonym
from movielens.accounts.services import delete_account
from tagging.models import Member
from tests.experiments.exports import assert_the_scripts_give_the_report, rows
from tests.experiments.studies import counts, day, draft, launched, logged, on_day, rate, tagged_movie
from tests.factories import make_member

pytestmark = pytest.mark.usefixtures("half_a_day_into_the_study")
HOSTILE = '=cmd|"x" </style><script>alert(1)</script>'


@pytest.fixture(autouse=True)
def _skip_the_slow_check_for_migrations(monkeypatch):
    monkeypatch.setattr("tagging.management.base.require_migrated", lambda: None)


def printed(*arguments):
    out = io.StringIO()
    call_command("experiment", *map(str, arguments), stdout=out)
    return out.getvalue()


def run(*arguments):
    return json.loads(printed(*arguments, "--json"))


def test_a_script_runs_a_whole_study(movie, ann, bo):
    made = run(
        "create",
        "s",
        "--rankers",
        "random, tag-length",
        "--weights",
        "2,1",
        "--ends",
        "2024-04-01T02:00+02:00",
    )
    assert (made["state"], made["ends_at"], made["arms"]["random"]["weight"]) == (
        "draft",
        "2024-04-01T00:00:00Z",
        2,
    )
    assert run("check", "s")["checks"][0] == {
        "name": "Dates",
        "status": "ok",
        "message": "It would run from 2024-03-01 12:00 to 2024-04-01 00:00 UTC.",
    }
    assert "Not enough data. The planner needs" in printed("check", "s")
    assert run("launch", "s")["state"] == "running"
    rate(ann, movie, noir=1)
    rate(bo, movie, noir=1)
    run("exclude", "s", "--member", bo.pk, "--reason", "A bot")
    run("exclude", "s", "--from", "2024-03-02", "--until", "2024-03-04", "--reason", "Outage")
    acts = [run(act, "s", "--reason", "Because")["state"] for act in ("pause", "resume", "stop")]
    assert acts == ["paused", "running", "stopped"]
    report = run("report", "s")
    assert (report["frozen"], report["thumbs"], report["without_exclusions"]["thumbs"]) == (True, 1, 2)
    assert "Inconclusive: not enough data" in printed("report", "s")
    assert re.search(r"s +stopped +2024-03-01 12:00", printed("list"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report nope", "no experiment “nope”. This site has: "),
        ("create x --starts 03/04/2024", "as 2027-01-31"),
        ("exclude study --from 2024-03-01 --reason x", "both --from and --until"),
        ("export plan out", "is a draft"),
        ("report plan", "is a draft"),
        ("check study", "has been launched"),
        ("promote study", "is running"),
    ],
)
def test_a_mistake_gets_a_plain_message(study, arguments, message):
    draft("plan")
    with pytest.raises(CommandError, match=message):
        run(*arguments.split())


@pytest.mark.slow
def test_an_export_has_the_reports_numbers_in_its_files_methods_and_scripts(tmp_path):
    launched(rankers=["num-item-apps", "tag-length", "random"])
    rng, movies = Random(1), [tagged_movie(["noir", "na", "null"]) for _ in range(5)]
    members = [Member.objects.create() for _ in range(14)]
    for member in members:
        for movie in rng.choices(movies, k=3):
            with on_day(rng.uniform(0, 4)):
                rate(member, movie, **{tag: rng.choice([1, 1, -1, -1, 0]) for tag in ("na", "null")})
    run("exclude", "study", "--member", members[0].pk, "--reason", "A bot")
    run("exclude", "study", "--from", "2024-03-02", "--until", "2024-03-03", "--reason", "Outage")
    with on_day(10):
        manifest, report = run("export", "study", tmp_path), run("report", "study")

    assert all(contrast["se"] for contrast in report["contrasts"])
    methods = (tmp_path / "methods.md").read_text()
    assert "in a browsing study with TagLens, from 2024-03-01 to 2024-03-11. Signed-in" in methods
    assert f"two exclusions of a member or a period, this gives {report['thumbs']} thumbs from" in methods
    assert f"({report['raters'] - 1} degrees of freedom)" in methods
    assert list(rows(tmp_path / "thumbs.csv")[0]) == ["member", "movie", "tag", "arm", "up", "density"]
    assert manifest["rows"] == {name: len(rows(tmp_path / name)) for name in codebook.FILES}
    details = rows(tmp_path / "thumb_details.csv")
    assert sum(row["without_exclusions"] == "1" for row in details) == report["without_exclusions"]["thumbs"]

    html = (tmp_path / "report.html").read_text()
    assert not re.search(r'(src|srcset|href)="(?!data:)|url\(|@import', html)
    figures = re.findall(r'<img src="data:image/svg\+xml;base64,([^"]+)', html)
    assert len(figures) >= 3
    assert all(ElementTree.fromstring(b64decode(figure)).tag.endswith("svg") for figure in figures)
    assert_the_scripts_give_the_report(tmp_path)


def test_a_study_called_off_before_its_start_has_no_end_date_and_its_scripts_run(tmp_path):
    launched(starts_at=day(5))
    assert re.search("2024-03-06 00:00 +stopped before its start", printed("stop", "study", "--reason", "No"))
    run("export", "study", tmp_path)
    for text in (printed("report", "study"), (tmp_path / "report.html").read_text()):
        assert "Stopped before its start on 2024-03-06" in text
    assert "which was stopped before its start." in (tmp_path / "methods.md").read_text()
    assert_the_scripts_give_the_report(tmp_path)


@pytest.mark.slow
def test_the_scripts_leave_out_what_the_report_does_for_an_empty_arm_and_one_with_one_rater(movie, tmp_path):
    study = launched(rankers=["num-item-apps", "tag-length", "random", "num-users"])
    for number, position in enumerate([0, 0, 0, 1, 1, 2]):
        rate(member := Member.objects.create(), movie, noir=1, heist=1 if number % 2 else -1)
        study.credited_thumbs.filter(member=member).update(arm=study.arms.get(position=position))
    run("export", "study", tmp_path)
    assert [bool(each["se"]) for each in run("report", "study")["contrasts"]] == [True, *[False] * 5]
    assert_the_scripts_give_the_report(tmp_path)


def test_an_export_leaves_a_changed_script_alone(study, tmp_path):
    run("export", "study", tmp_path)
    (tmp_path / "analysis.R").write_text("mine")
    with pytest.raises(CommandError, match="has your own changes"):
        run("export", "study", tmp_path)
    assert (tmp_path / "analysis.R").read_text() == "mine"


def test_an_export_names_nobody_and_keeps_hostile_text_as_text(client, researcher, tmp_path):
    study, member = launched(name=HOSTILE), make_member("zelda")
    rate(member, tagged_movie([HOSTILE]), **{HOSTILE: 1})
    for act in ("pause", "resume"):
        client.post(f"{study.get_absolute_url()}manage/{act}/", {"reason": HOSTILE})
    zipfile.ZipFile(io.BytesIO(client.get(f"{study.get_absolute_url()}export/").getvalue())).extractall(
        tmp_path
    )

    assert not any(re.search(r"\b(zelda|rae)\b", path.read_text()) for path in tmp_path.iterdir())
    ((thumb,), (exposure,)) = rows(tmp_path / "thumbs.csv"), rows(tmp_path / "exposures.csv")
    assert thumb["member"] == exposure["member"] == pseudonym(study, member.pk)
    assert thumb["member"] != pseudonym(draft("other", salt=study.salt), member.pk)
    assert (thumb["tag"], json.loads(exposure["tags"])) == (f"'{HOSTILE}", [HOSTILE])
    html = (tmp_path / "report.html").read_text()
    assert ("<script" in html, html.count("</style>")) == (False, 1)


def test_an_export_overwrites_only_its_own_earlier_files(study, tmp_path):
    assert run("export", "study", tmp_path / "own") == run("export", "study", tmp_path / "own")
    (tmp_path / "thumbs.csv").write_text("mine")
    for folder, message in [(tmp_path, "not this study's"), (tmp_path / "thumbs.csv", "Could not write")]:
        with pytest.raises(CommandError, match=message):
            run("export", "study", folder)
    assert (tmp_path / "thumbs.csv").read_text() == "mine"


@pytest.mark.parametrize("slug", ["other", "simulated", "experiment"])
def test_an_export_leaves_another_studys_alone_whatever_its_slug(study, tmp_path, slug):
    launched(slug, starts_at=day(10), ends_at=day(20))
    run("export", "study", tmp_path)
    with pytest.raises(CommandError, match="not this study's"):
        run("export", slug, tmp_path)


@pytest.mark.parametrize("subcommand", ["report", "export"])
def test_a_command_logs_the_days_anew_without_waiting_for_the_worker(study, movie, bo, tmp_path, subcommand):
    leaver = make_member()
    rate(leaver, movie, noir=1)
    rate(bo, movie, noir=-1)
    with on_day(1):
        daily.log_precision()
        delete_account(user=leaver.user, remove_contributions=True)
        if subcommand == "export":
            run("export", "study", tmp_path)
            report = json.loads((tmp_path / "report.json").read_text())
        else:
            report = run("report", "study")
    assert logged(report) == [counts(report)] == [(0, 1)]


def test_a_result_in_a_newer_format_asks_for_an_upgrade(study):
    run("stop", "study", "--reason", "Enough")
    StoredReport.objects.update(text='{"format": 2}')
    with pytest.raises(CommandError, match="Upgrade TagLens"):
        run("report", "study")
