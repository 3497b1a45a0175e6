import fcntl
import json
from datetime import timedelta
from io import StringIO
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone
from rest_framework.authtoken.models import Token

from experiments import results
from experiments.lifecycle.waves import start_next_wave
from experiments.panel.joining import NoPlaceError
from experiments.results import freeze_ended
from experiments.serving import consent
from movielens.ops.backup.services import back_up, restore
from tagging.common.site import update_site
from tagging.errors import RefusedError
from tagging.models import JobRun, Member, Movie, Tag, TrainedSuggester
from tagging.site.sign_up import make_link
from tagging.tags.counters import find_differences
from tagging.training.services import rescale_starters
from tests.experiments import panels, studies
from tests.factories import make_member, make_movie
from tests.sites import every_row

pytestmark = pytest.mark.django_db

EMPTY = {"format": "taglens-backup", "version": 1, "created_at": "", "migrations": [], "tables": {}}


def test_a_site_comes_back_whole_on_sqlite(tmp_path, move_to_new_database):
    check_round_trip(tmp_path, lambda: move_to_new_database("sqlite"))


def test_a_site_comes_back_whole_on_postgresql(tmp_path, move_to_new_database):
    check_round_trip(tmp_path, lambda: move_to_new_database("postgresql"))


def check_round_trip(tmp_path, move):
    study, member = studies.launched(opt_in=True), make_member("ann")
    make_member("mo", group="Moderators")
    Token.objects.create(user=member.user)
    movie = studies.tagged_movie([*studies.TAGS, "=Crime", '100% "é" \\ 👍'])
    rescale_starters()
    payload = bytes(range(256)) * 4_000
    TrainedSuggester.objects.create(created_at=timezone.now(), format=1, documents=1, tags=1, payload=payload)
    with studies.on_day(1):
        consent.decline(member=member, study_id=study.pk)
        consent.consent(member=member, study_id=study.pk)
        studies.rate(member, movie, noir=1, heist=-1)
    panels.tagged_movies()
    first_wave = panels.finished_panel()
    first_wave.refresh_from_db()
    results.erase_ids(panel=first_wave.panel)
    second_wave = start_next_wave(experiment=first_wave)
    halfway = panels.take_part(second_wave, "halfway", movies=2)
    freeze_ended()
    JobRun.objects.create(job="x", night="2024-03-01", started_at=timezone.now(), alive_at=timezone.now())
    update_site(name="Ciné “Club”", contact="films@example.org", privacy="# Ours\nAll ours.", sign_up="link")
    make_link(label="Class", max_uses=30, last_day=timezone.now().date() + timedelta(days=9), actor=None)
    gone = Member.objects.create().pk
    Member.objects.filter(pk=gone).delete()
    rows, report, path = every_row(), studies.report_of(study), tmp_path / "site.zip"
    assert all(rows[f"experiments_{name}"] for name in ("exposure", "creditedthumb", "frozenexposures"))
    assert rows["tagging_trainedmodel"] and rows["experiments_consent"] and rows["experiments_decline"]

    saved = back_up(path=path)["rows"]
    assert set(connection.introspection.table_names()) - set(saved) == {"django_migrations", "taglens_cache"}
    assert path.stat().st_mode & 0o077 == 0
    move()
    call_command("restore", path, stdout=StringIO())

    assert every_row() == rows
    assert bytes(TrainedSuggester.objects.get().payload) == payload
    assert studies.report_of(study) == report
    assert User.objects.get(username="ann").check_password("ann")
    assert make_member().pk == gone + 1
    assert make_movie(tags={"new": 1}).num_apps == 1
    assert not list(find_differences())
    assert panels.work(halfway).state == "finished"
    with pytest.raises(NoPlaceError, match="needs new people"):
        panels.take_part(second_wave, "id-careless")


def test_one_app_can_be_migrated_alone(move_to_new_database):
    move_to_new_database("sqlite")
    call_command("migrate", "sessions", verbosity=0)
    assert connection.introspection.table_names() == ["django_migrations", "django_session"]


def test_a_site_is_not_overwritten_unasked(tmp_path):
    make_member()
    with pytest.raises(CommandError, match=r"already holds a site.*--overwrite"):
        call_command("restore", zipped(tmp_path, {"backup.json": json.dumps(EMPTY)}))
    assert User.objects.exists()


def test_a_running_site_is_not_restored(tmp_path, settings):
    with (settings.TAGLENS_HOME / "up.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(RefusedError, match="is running"):
            restore(path=tmp_path / "any.zip", overwrite=True)


def zipped(folder, entries):
    with ZipFile(folder / "made.zip", "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return folder / "made.zip"


@pytest.mark.parametrize(
    ("change", "harm", "cause"),
    [
        ({"version": 2}, bytes, "format 2.*Upgrade TagLens"),
        ({"migrations": [["tagging", "9999_later"]]}, bytes, "newer release.*tagging.9999_later"),
        ({"tables": {"lost": {"columns": [], "rows": 0, "last_id": None}}}, bytes, "is damaged"),
        ({"tables": 3}, bytes, "is damaged"),
        ({}, lambda data: data[:-30], "cut short"),
        ({}, lambda data: data.replace(b"[1,2]", b"[1,3]"), "is damaged"),
        ({}, lambda data: data.replace(b"backup.json", b"movies.json"), "use `taglens import_data`"),
        ({}, lambda data: b"", "not a TagLens backup"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, change, harm, cause):
    make_movie()
    path = zipped(tmp_path, {"backup.json": json.dumps(EMPTY | change), "tables/a.jsonl": "[1,2]"})
    path.write_bytes(harm(path.read_bytes()))
    with pytest.raises(RefusedError, match=f"(?s){cause}.*Nothing was changed"):
        restore(path=path, overwrite=True)
    assert Movie.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_restore_that_fails_at_its_last_step_leaves_the_old_site(tmp_path):
    make_movie(tags={"dark": 1})
    back_up(path=tmp_path / "site.zip")
    with ZipFile(tmp_path / "site.zip") as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    tag = f"[{Tag.objects.get().pk},".encode()
    entries["tables/tagging_tag.jsonl"] = entries["tables/tagging_tag.jsonl"].replace(tag, b"[0,")
    make_movie(tags={"later": 1})
    before = every_row()
    with pytest.raises(RefusedError, match=r"(?s)foreign key.*Nothing was changed"):
        restore(path=zipped(tmp_path, entries), overwrite=True)
    assert every_row() == before
