"""A closed panel takes exclusions, withdrawals and erasures until its result is final."""

from contextlib import ExitStack
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.core.management import CommandError, call_command

from experiments import results
from experiments.lifecycle import exclusions
from experiments.lifecycle import services as lifecycle
from experiments.models import Judgement, StoredReport
from experiments.panel import joining, tasks
from experiments.results import freezing, panel_thumbs
from experiments.results.panel import panel_result
from experiments.studies.erasing import erase_answers
from experiments.studies.selectors import pseudonym
from movielens.moderation.services import merge, undo
from tagging import clock
from tagging.errors import RefusedError
from tagging.models import Tag, Thumb
from tagging.tags.counters import find_differences
from tagging.training.selectors import ranker_history
from tests.experiments.exports import rows
from tests.experiments.panels import command, finalised, launched_panel, report_of, tagged_movies, take_part

pytestmark = pytest.mark.django_db
PAGE = "/dashboard/experiments/panel/"


@pytest.fixture
def panel():
    """Ann, Bo and Cy have filled it, with ten answers each."""
    tagged_movies(2)
    panel = launched_panel(participants=3)
    for name in ("ann", "bo", "cy"):
        take_part(panel, name)
    panel.refresh_from_db()
    return panel


def person(panel, name):
    return panel.panel.participants.get(recruiter_id=name)


def alias(panel, name):
    return pseudonym(panel, person(panel, name).member_id)


def people(report):
    return report["raters"], report["without_exclusions"]["raters"]


def test_an_exclusion_and_its_lifting_reach_the_headline_and_the_thumbs(panel, tmp_path):
    assert not report_of(panel)["frozen"] and Thumb.objects.count() == 30
    command("exclude", "panel", "--member", "ann", "--reason", "A bot")
    assert Thumb.objects.count() == 20 and not list(find_differences())
    assert people(report_of(panel)) == (2, 3) and not command("export", "panel", tmp_path)["frozen"]
    hers = [row for row in rows(tmp_path / "thumb_details.csv") if row["member"] == alias(panel, "ann")]
    assert {row["with_exclusions"] for row in hers} == {"0"}
    assert alias(panel, "ann") not in (tmp_path / "thumbs.csv").read_text()

    exclusions.lift_exclusion(experiment=panel, exclusion_id=panel.exclusions.get().pk, reason="No bot")
    assert people(report_of(panel)) == (3, 3) and Thumb.objects.count() == 30
    assert not list(find_differences()) and ranker_history().count() == 3


def test_an_erased_person_is_in_no_log_report_thumb_or_file(panel, tmp_path):
    ann, name = person(panel, "ann"), alias(panel, "ann")
    command("exclude", "panel", "--member", "ann", "--reason", "A bot")
    command("exclude", "panel", "--member", "bo", "--reason", f"The same as {name}")
    command("export", "panel", tmp_path)
    command("remove-participant", "panel", "Ann")
    manifest = command("export", "panel", tmp_path)
    assert (manifest["rows"]["participants.csv"], manifest["rows"]["judgements.csv"]) == (2, 20)
    assert not [path.name for path in tmp_path.iterdir() if name in path.read_text()]
    assert name not in StoredReport.objects.get().text and people(report_of(panel)) == (1, 2)
    for kept in (panel.exposures, panel.credited_thumbs, Thumb.objects):
        assert not kept.filter(member=ann.member).exists()
    assert not Judgement.objects.filter(task__participant=ann).exists()
    assert report_of(panel)["audit"][-1]["action"] == "Erased a participant’s answers"
    assert command("participants", "panel")[0]["state"] == "withdrawn"


def test_a_withdrawal_takes_the_thumbs_at_once_and_no_undone_merge_brings_them_back(panel):
    report_of(panel)
    act = merge(source=Tag.objects.get(key="q0"), target=Tag.objects.get(key="p0"), actor=None)
    erase_answers(participant=(ann := person(panel, "ann")))
    assert not ann.member.thumbs.exists() and not list(find_differences())
    undo(act=act, actor=None)
    assert Thumb.objects.count() == 20 and not list(find_differences())
    assert (report_of(panel)["state"], people(report_of(panel))) == ("finished", (2, 2))


def test_a_participant_withdraws_on_their_own_page_until_it_is_final(panel, client):
    def withdraw(name):
        return client.post(f"{person(panel, name).get_absolute_url()}withdraw/", follow=True).text

    assert results.read_report(panel)["raters"] == 3 and "You have withdrawn" in withdraw("ann")
    assert results.read_report(panel)["raters"] == 2
    lifecycle.finalise(experiment=panel)
    assert "result is final" in withdraw("bo") and results.read_report(panel)["frozen"]


def test_a_number_that_is_no_recruiters_id_erases_nobody(panel):
    with pytest.raises(CommandError, match="There is no participant"):
        command("remove-participant", "panel", person(panel, "ann").member_id)
    command("erase-ids", "panel")
    command("remove-participant", "panel", pseudonym(panel, panel.panel.participants.first().member_id))
    assert people(report_of(panel)) == (2, 2)


@pytest.mark.parametrize("by_hand", [True, False])
def test_nothing_changes_once_it_is_finalised_or_two_weeks_have_passed(panel, by_hand):
    with clock.at(panel.closes_at + timedelta(days=14, seconds=-1)):
        assert not report_of(panel)["frozen"] and not results.due_studies()
        if by_hand:
            lifecycle.finalise(experiment=panel)
    with clock.at(panel.closes_at + timedelta(days=1 if by_hand else 14)):
        for change in (
            lambda: erase_answers(participant=person(panel, "ann")),
            lambda: exclusions.erase_named(experiment=panel, member="ann"),
            lambda: exclusions.exclude_named(experiment=panel, member="ann", reason="Late"),
        ):
            with pytest.raises(RefusedError, match="is final"):
                change()
        assert results.due_studies() == [panel] and command("finalise", "panel")["final"]
    assert report_of(panel)["frozen"] and people(report_of(panel)) == (3, 3)


def test_a_running_panel_can_not_be_finalised():
    tagged_movies(2)
    with pytest.raises(RefusedError, match="is running, so it can't be finalised"):
        lifecycle.finalise(experiment=launched_panel())


def test_a_count_that_the_deadline_overtakes_is_not_kept_as_the_result(monkeypatch):
    tagged_movies(2)
    panel = launched_panel()
    take_part(panel)
    count = panel_result
    with ExitStack() as later:

        def slow_count(*arguments):
            later.enter_context(clock.at(panel.ends_at))
            return count(*arguments)

        monkeypatch.setattr("experiments.results.report.panel_result", slow_count)
        assert results.read_report(panel)["hidden"]
        assert not results.read_report(panel)["hidden"] and Thumb.objects.count() == 10


def test_a_large_panel_is_counted_by_the_worker_at_the_close_and_after_each_change(large):
    tagged_movies(2)
    panel = launched_panel()
    ann = take_part(panel)
    results.update_reports()
    take_part(panel)
    for raters in (2, 1):
        panel.refresh_from_db()
        assert results.read_report(panel) is None
        results.update_reports()
        assert results.read_report(panel)["raters"] == raters and not results.due_studies()
        erase_answers(participant=ann)


def test_someone_who_withdraws_as_answers_become_thumbs_gives_none(panel, monkeypatch):
    batched = panel_thumbs.batched
    withdraw = lambda: erase_answers(participant=person(panel, "ann"))  # noqa: E731
    monkeypatch.setattr(panel_thumbs, "batched", lambda *members: withdraw() or batched(*members))
    results.freeze_ended()
    assert Thumb.objects.count() == 20


def test_a_count_and_a_freeze_that_were_killed_midway_go_on(panel, monkeypatch):
    monkeypatch.setattr(panel_thumbs, "TASKS_AT_ONCE", 2)
    steps = iter([panel_thumbs.add_thumbs, Mock(side_effect=MemoryError), *[panel_thumbs.add_thumbs] * 2])
    monkeypatch.setattr(panel_thumbs, "add_thumbs", lambda thumbs: next(steps)(thumbs))
    with pytest.raises(MemoryError):
        report_of(panel)
    assert Thumb.objects.count() == 10
    with monkeypatch.context() as killed, pytest.raises(MemoryError):
        killed.setattr(freezing, "_store_result", Mock(side_effect=MemoryError))
        finalised(panel)
    with pytest.raises(RefusedError, match="is final"):
        erase_answers(participant=person(panel, "ann"))
    assert report_of(panel)["frozen"] and Thumb.objects.count() == 30 and not list(find_differences())


@pytest.mark.slow
def test_the_dashboard_gives_one_name_and_says_when_the_result_is_final(panel, admin_client):
    def post(action, **fields):
        return admin_client.post(f"{PAGE}manage/{action}/", fields, follow=True).text

    name = alias(panel, "ann")
    assert "its result is not final" in admin_client.get(PAGE).text
    assert f"Excluded {name} (ann)." in post("exclude_member", member=name, reason="A bot")
    for tab in ("", "manage/", "participants/"):
        page = admin_client.get(PAGE + tab).text
        assert name in page and f"ember {person(panel, 'ann').member_id}<" not in page
    assert f'value="{name} (ann)"' in admin_client.get(f"{PAGE}manage/?member={name}").text
    post("remove_participant", member="bo")
    assert not person(panel, "bo").withdrawn_at
    assert "(bo) are erased" in post("remove_participant", member="bo", sure="on")
    page = post("finalise", sure="on")
    assert "result final" in page and "is not final" not in page and f'"{PAGE}manage/"' not in page
    assert "is final, so answers can no longer" in post("remove_participant", member="cy", sure="on")


def test_someone_who_judged_nothing_is_finished_on_no_list(tmp_path):
    tagged_movies(2)
    panel = launched_panel()
    participant = joining.join(panel=panel.panel, recruiter_id="ann")
    while task := tasks.open_task(participant):
        tasks.say_if_known(participant=participant, task_id=task.pk, knows=False)
    command("stop", "panel", "--reason", "Enough")
    command("export", "panel", tmp_path)
    assert command("participants", "panel", "--to-pay", tmp_path / "pay.csv")[0]["state"] == "judged nothing"
    assert "ann,judged nothing" in (tmp_path / "pay.csv").read_text()
    assert rows(tmp_path / "participants.csv")[0]["state"] == "unfinished"
    assert report_of(panel)["panel"]["participants"]["finished"] == 0


@pytest.mark.parametrize(("subcommand", "said"), [("finalise", "is final"), ("erase-ids", "Erased")])
def test_a_command_that_cant_be_undone_says_what_it_did(panel, capsys, subcommand, said):
    call_command("experiment", subcommand, "panel")
    out, err = capsys.readouterr()
    assert said in err and "/join/" not in out
