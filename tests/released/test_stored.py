"""What a release stored opens whole. Each site is opened as its owner would, by commands."""

import csv
import io
import json
import lzma
import subprocess
import sys
import zipfile
from collections import Counter, defaultdict
from contextlib import suppress

import pytest

from tagging.films.titles import parse_title
from tagging.ranking import RANKERS
from tests.live import LiveSite
from tests.needs import ROOT, service_url
from tests.released.answers import ask, command
from tests.released.releases import HERE, RELEASES, changes

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)]
# What migrations have renamed, by its released name.
TABLES = {
    "experiments_outcome": "experiments_creditedthumb",
    "experiments_exposuretally": "experiments_exposurecount",
    "experiments_frozenreport": "experiments_storedreport",
}
COLUMNS = {"hour": "until", "pairs": "assignments"}
# What only the refresh wrote and read, and migrations have dropped.
REFRESH_TABLE = "tagging_lastrefresh"
REFRESH_COLUMNS = {"moves", "unseen_changes", "renamed", "retagged", "disliked", "names_genre"}
NEW_FORMULA = ("concise", "extended")
STUDY_EXPORTS = {"finished": "study.zip", "panel": "panel.zip"}
# The releases' live models were never checked, so the upgrade withdraws them. An owner can pin them again.
PIN_WITHDRAWN_MODELS = """
from tagging.models import TrainedModel
from tagging.training.versions import pin_version
for model in TrainedModel.objects.filter(verdict__contains="An upgrade withdrew it"):
    if model.ranker not in ("concise", "extended"):
        pin_version(ranker=model.ranker, version=model.version, actor=None)
"""


def released_answers(release):
    return json.loads(lzma.decompress((release / "answers.json.xz").read_bytes()))


def csv_rows(path):
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode(), newline="")))


def json_content(path):
    """Without its format's version, which may rise, or the hashes of texts that may be reworded."""
    content = json.loads(path.read_bytes())
    return {key: value for key, value in content.items() if key not in ("version", "sha256")}


def backup_tables(path):
    def comparable(value):
        # PostgreSQL writes a JSON column's text in its own way.
        if isinstance(value, str) and value.startswith(("{", "[")):
            with suppress(ValueError):
                return json.loads(value)
        return value

    with zipfile.ZipFile(path) as archive:
        return {
            TABLES.get(name, name): [
                dict(
                    zip(
                        map(COLUMNS.get, table["columns"], table["columns"]),
                        map(comparable, json.loads(line)),
                        strict=True,
                    )
                )
                for line in archive.read(f"tables/{name}.jsonl").splitlines()
            ]
            for name, table in json.loads(archive.read("backup.json"))["tables"].items()
        }


def withdraw_unchecked(versions):
    """What the upgrade must do to the released rows of models."""
    for live in [row for row in versions if row["live"] and row["trained"] and not row["pinned"]]:
        starter, *trained = (row for row in versions if row["ranker"] == live["ranker"])
        starter.update(live=True, live_order=live["live_order"] + 1)
        for row in trained:
            row["live_order"] = 0
        live.update(live=False, accepted=False)
        live["verdict"] += " An upgrade withdrew it. It was never checked on held-out movies."


def retire_old_formulas(tables):
    """What the upgrade must do for the rankers whose formula it replaces."""
    for row in tables["tagging_trainedmodel"]:
        if row["ranker"] in NEW_FORMULA:
            row.update(live=False, pinned=False, live_order=0)
    tables["tagging_shortlist"] = [r for r in tables["tagging_shortlist"] if r["ranker"] not in NEW_FORMULA]
    for row in tables["tagging_tag"]:
        row["favour"] = 0
    tables["tagging_site"][0]["refreshed_for"] = ""


def changed_rows(released_backup, backup):
    """Rows are in the order of their ids, and a migration may add some after them."""
    released, today = backup_tables(released_backup), backup_tables(backup)
    for row in released["django_content_type"]:
        if renamed := TABLES.get(f"{row['app_label']}_{row['model']}"):
            row["model"] = renamed.removeprefix(f"{row['app_label']}_")
    withdraw_unchecked(released["tagging_trainedmodel"])
    retire_old_formulas(released)
    released.pop(REFRESH_TABLE, None)
    for row in (*released["tagging_tag"], *released["tagging_movietag"]):
        for column in REFRESH_COLUMNS:
            row.pop(column, None)
    # These running counts were derived from the exposures, which each report counts again.
    del released["experiments_exposurecount"]
    for row in released["tagging_movie"]:
        # It is worked out from the title, and an upgrade does that again.
        row["search_text"] = parse_title(row["listed_title"]).search_text
    # An upgrade adds the keys of each tag's spellings, which start with a space.
    keys = today["tagging_tagkey"]
    assert len({row["owner_id"] for row in keys if row["text"][0] == " "}) == len(today["tagging_tag"])
    today["tagging_tagkey"] = [row for row in keys if row["text"][0] != " "]
    return changes(released, {name: rows[: len(released.get(name, []))] for name, rows in today.items()})


def changed_study_export(archive, folder):
    released = zipfile.Path(archive)
    for file in released.iterdir():
        today = folder / file.name
        if not today.exists():
            yield f"{file.name} is gone"
        elif file.suffix == ".csv":
            yield from changes(csv_rows(file), csv_rows(today), file.name)
        elif file.suffix == ".json":
            yield from changes(json_content(file), json_content(today), file.name)


def run_in_one_process(site, release, *commands):
    """The commands, and then the questions: starting Python for each would take most of the time."""
    script = [
        sys.executable,
        HERE / "answers.py",
        release,
        *(json.dumps(list(map(str, c))) for c in commands),
    ]
    environment = site.environment | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(script, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def without_new_formula(answers):
    """Without the lists that `concise` or `extended` chose: their own, and all outside the study."""
    for ranker in NEW_FORMULA:
        answers["rankings"].pop(ranker, None)
    for outsider in ("visitor", "zoë"):
        for route, answer in answers["api"][outsider].items():
            for movie in answer.get("results", [answer]) if route.startswith("movies/") else []:
                movie["tags"] = bool(movie["tags"])
    return answers


def assert_opens_whole(site, release, opening, *later):
    backup = site.home / "today.zip"
    commands = [opening, ["backup", backup], ["check_counters"], ["shell", "-c", PIN_WITHDRAWN_MODELS]]
    answers = run_in_one_process(site, release, *commands, *later)
    assert list(changed_rows(release / "backup.zip", backup)) == []
    assert list(changes(*map(without_new_formula, [released_answers(release), answers]))) == []


def test_its_sqlite_database_migrates_and_answers_and_exports_its_studies_as_before(release, tmp_path):
    (tmp_path / "db.sqlite3").write_bytes(lzma.decompress((release / "db.sqlite3.xz").read_bytes()))
    site = LiveSite(tmp_path, DATABASE_URL="")
    exports = {slug: release / name for slug, name in STUDY_EXPORTS.items() if (release / name).exists()}
    exporting = (["experiment", "export", slug, tmp_path / slug] for slug in exports)
    assert_opens_whole(site, release, ["migrate"], *exporting)
    for slug, archive in exports.items():
        assert list(changed_study_export(archive, tmp_path / slug)) == []


def test_its_backup_restores_on_sqlite_and_answers_as_before(release, tmp_path):
    assert_opens_whole(LiveSite(tmp_path, DATABASE_URL=""), release, ["restore", release / "backup.zip"])


def test_its_backup_restores_on_postgresql_and_answers_as_before(release, tmp_path):
    with LiveSite(tmp_path, postgres=service_url("TEST_POSTGRES_URL")) as site:
        assert_opens_whole(site, release, ["restore", release / "backup.zip"])


def events_by_member(folder, names):
    """A new site numbers its members anew, so each is known by all that they did."""
    events = defaultdict(Counter)
    for name, columns in names.items():
        for row in csv_rows(folder / name):
            events[row.get("userId")][name, *(row[column] for column in columns if column != "userId")] += 1
    return Counter(frozenset(done.items()) for done in events.values())


@pytest.mark.django_db(transaction=True)
def test_its_data_export_imports_whole_and_ranks_as_before(release, tmp_path):
    assert ask("import_data", release / "data.zip")["rejected"] == 0
    command("check_counters")
    command("export_data", tmp_path)
    released = zipfile.Path(release / "data.zip")
    columns = {file.name: list(csv_rows(file)[0]) for file in released.iterdir() if file.suffix == ".csv"}
    assert events_by_member(tmp_path, columns) == events_by_member(released, columns)
    manifests = (json_content(folder / "manifest.json") for folder in (released, tmp_path))
    assert list(changes(*manifests)) == []

    # An export holds no models, so learned rankers start anew.
    for ranker, places in released_answers(release)["rankings"].items():
        if not RANKERS[ranker].learned:
            assert list(changes(places["site"], ask("rank", "--ranker", ranker), ranker)) == []
