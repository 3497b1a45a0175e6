"""A recruiter's id that staff type into a reason."""

from zipfile import ZipFile

import pytest

from experiments import results
from experiments.export.files import export_study
from experiments.lifecycle import exclusions
from experiments.lifecycle import services as lifecycle
from experiments.models import Exclusion, StoredReport
from movielens.ops.backup.services import back_up
from tests.experiments.panels import launched_panel, tagged_movies, take_part

pytestmark = pytest.mark.django_db
ID = "5f3a9c0de1"


@pytest.fixture
def study():
    tagged_movies()
    study = launched_panel(participants=3)
    take_part(study, ID), take_part(study, "Zoë Quux")
    exclusions.exclude_named(experiment=study, member=ID, reason=f"pid_{ID.upper()} copied zoë quux.")
    results.read_report(study)
    return study


def published(study, folder):
    export_study(experiment=study, folder=folder)
    return "".join(path.read_text() for path in folder.iterdir()).lower()


def test_no_report_or_export_holds_the_id(study, tmp_path, admin_client):
    assert results.read_report(study)["exclusions"][0]["reason"] == "pid_[participant] copied [participant]."
    lifecycle.look(experiment=study)
    assert ID not in published(study, tmp_path / "running")
    lifecycle.stop(experiment=study, reason=f"{ID} complained")
    assert ID not in published(study, tmp_path / "frozen")
    assert ID not in admin_client.get("/api/v1/experiments/panel/").json()["exclusions"][0]["reason"].lower()


@pytest.mark.django_db(transaction=True)
def test_no_table_holds_the_id_once_the_ids_are_erased(study, tmp_path):
    lifecycle.stop(experiment=study, reason=f"{ID} complained")
    results.erase_ids(panel=study.panel)
    back_up(path=tmp_path / "site.zip")
    with ZipFile(tmp_path / "site.zip") as backup:
        stored = "".join(backup.read(name).decode() for name in backup.namelist()).lower()
    assert "[participant] complained" in stored and ID not in stored and "quux" not in stored


def test_an_id_that_an_earlier_release_left_is_hidden_and_can_be_erased(study, tmp_path):
    lifecycle.stop(experiment=study, reason="Enough")
    results.erase_ids(panel=study.panel)
    Exclusion.objects.update(reason=f"It was {ID}.")
    StoredReport.objects.update(text=StoredReport.objects.get().text.replace("Enough", ID))
    assert ID not in published(study, tmp_path)
    results.erase_ids(panel=study.panel)
    assert Exclusion.objects.get().reason == "It was [participant]."
    assert ID not in StoredReport.objects.get().text


def test_a_very_short_id_does_not_spoil_the_numbers_in_a_reason(study):
    take_part(study, "2", movies=1)
    lifecycle.stop(experiment=study, reason="2 of 3 failed, in under 2.5 s")
    results.erase_ids(panel=study.panel)
    assert "2 of 3 failed, in under 2.5 s" in [act["reason"] for act in results.read_report(study)["audit"]]


@pytest.mark.parametrize("stored", ["kim+two@example.org", "kim two@example.org"])
@pytest.mark.parametrize("typed_after_erasing", [False, True])
def test_an_id_with_a_plus_or_a_prefix_is_hidden(stored, typed_after_erasing):
    tagged_movies()
    study = launched_panel(participants=4)
    take_part(study, stored), take_part(study, "50001"), take_part(study, "ann")
    reason = "kim+two@example.org and sona50001 cannot be 150001"
    exclusions.exclude_named(experiment=study, member="ann", reason=reason)
    lifecycle.stop(experiment=study, reason="Enough")
    results.erase_ids(panel=study.panel)
    if typed_after_erasing:
        Exclusion.objects.update(reason=reason)
        results.erase_ids(panel=study.panel)
    assert Exclusion.objects.get().reason == "[participant] and sona[participant] cannot be 150001"
    text = str(results.read_report(study))
    assert "two@" not in text and "sona50001" not in text


def test_an_address_in_a_link_keeps_its_plus(study, client):
    task = client.post("/join/panel/?pid=kim+two@example.org").url
    assert study.panel.participants.latest("pk").recruiter_id == "kim+two@example.org"
    study.panel.participants.filter(recruiter_id__contains="+").update(recruiter_id="kim two@example.org")
    assert client.get("/join/panel/?pid=kim%2Btwo@example.org").url == task
