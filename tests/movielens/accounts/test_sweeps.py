"""Erasing, withdrawing and bringing back a member's events."""

import random
from datetime import timedelta
from functools import partial

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.db import OperationalError, connection, transaction
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from movielens.accounts import sweeps
from movielens.accounts.services import delete_account
from movielens.moderation.services import merge, rename, suspend, undo, undo_suspension
from tagging import clock
from tagging.common.site import update_site
from tagging.datasets.records import ApplicationRecord, SearchRecord
from tagging.models import (
    Application,
    JobRun,
    Member,
    MovieTag,
    Shortlist,
    Suspension,
    Sweep,
    Thumb,
    WithdrawnEvent,
)
from tagging.moderation.selectors import open_reports
from tagging.moderation.services import moderate, report_tag
from tagging.moderation.sweeps import KINDS
from tagging.serving import refresh, shortlists
from tagging.tags.counters import find_differences, rebuild_counters
from tagging.tags.fit import squared_fit
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag, record_search, store_thumb, store_turn_down
from tagging.transfer.exporting import export_data
from tagging.transfer.importing.storing import store_records
from tests.factories import make_member, make_movie
from tests.spammers import events_of, in_small_batches, spammed_site, stored_state

pytestmark = pytest.mark.django_db
for_spam = partial(suspend, reason="Spam", actor=None)
undone = partial(undo_suspension, actor=None)


@pytest.fixture
def site():
    return spammed_site()


@pytest.fixture
def slowly(monkeypatch):
    in_small_batches(monkeypatch)


def test_a_suspension_withdraws_everything_and_its_undoing_restores_every_row(site):
    before, others = stored_state(), events_of(site.bystander)
    assert len(events_of(site.spammer)) == 8
    suspension = for_spam(member=site.spammer)
    assert (events_of(site.spammer), events_of(site.bystander)) == ({}, others)
    assert not list(find_differences())
    undone(suspension=suspension)
    assert stored_state() == before
    assert not WithdrawnEvent.objects.exists() and not Sweep.objects.exists()


def test_a_withdrawal_moves_the_fit_of_what_it_changed(site):
    for_spam(member=site.spammer)
    fresh = MovieTag.objects.values_list("fit", squared_fit(F("movie__num_apps")))
    assert all(stored == pytest.approx(fit) for stored, fit in fresh) and site.spam.pairs.get().fit == 0


@pytest.mark.slow
def test_the_refresh_notices_a_withdrawal_and_its_undoing(site, monkeypatch):
    def seen():
        refresh.refresh_if_stale()
        pair = MovieTag.objects.get(tag=site.spam)
        listed = Shortlist.objects.get(ranker="tag-length").pair_ids.split()
        return str(pair.pk) in listed, pair.coherence is not None, pair.tag.reputation is not None

    monkeypatch.setattr(shortlists, "MANY_TAGS", 1)
    monkeypatch.setattr(shortlists, "LENGTH", 2)
    update_site(default_ranker="tag-length")
    assert seen() == (True, True, True)
    suspension = for_spam(member=site.spammer)
    assert seen() == (False, False, False)
    undone(suspension=suspension)
    assert seen() == (True, True, True)


def test_withdrawn_events_keep_these_columns_so_a_migration_that_changes_one_must_move_it(site):
    for_spam(member=site.spammer)
    assert {row.kind: " ".join(sorted(row.columns)) for row in WithdrawnEvent.objects.all()} == {
        "application": "created_at id origin spelling",
        "thumb": "id set_at value",
        "tagreport": "created_at id merged_from_id reason settled_by_id",
        "surveyrating": "created_at id stars",
        "surveysheet": "drawn_at id state tag_ids",
        "tagsearch": "created_at id merged_from_id",
        "suggestionoffer": "accepted_at id offered_at position",
        "turndown": "created_at id",
    }


def act_at_random(rng, members, movies, names):
    for minute in rng.sample(range(1_000), 30):
        member, movie, tag = rng.choice(members), rng.choice(movies), find_tag(rng.choice(names))
        about = {"member": member, "movie": movie, "tag": tag}
        with clock.at(clock.now() - timedelta(minutes=minute)):
            match rng.choice(["apply", "apply", "thumb", "thumb", "search", "report", "turn down"]):
                case "apply":
                    apply_tag(member=member, movie=movie, name=tag.name)
                case "thumb":
                    store_thumb(**about, value=rng.choice([1, -1]))
                case "search":
                    record_search(member=member, tag=tag)
                case "report":
                    report_tag(**about, reason=rng.choice(["spam", "spoiler"]))
                case "turn down" if not Application.objects.filter(**about).exists():
                    store_turn_down(**about)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_an_undo_leaves_the_site_as_if_there_had_been_no_suspension_whatever_came_between(seed, monkeypatch):
    rng, names = random.Random(seed), ["a", "b", "c"]
    movies = [make_movie(tags=dict.fromkeys(names, 1)) for _ in range(2)]
    spammer = Member.objects.create()
    act_at_random(rng, [spammer] * 4 + [Member.objects.create()], movies, names)
    a, b, c = map(find_tag, names)
    acts = [
        partial(merge, source=a, target=b, actor=None),
        partial(rename, tag=b, name="d", actor=None),
        partial(merge, source=b, target=c, actor=None),
    ]
    with transaction.atomic():
        for act in acts:
            act()
        expected = stored_state()
        transaction.set_rollback(True)

    in_small_batches(monkeypatch, size=3)
    steps = [lambda: for_spam(member=spammer), lambda: undone(suspension=Suspension.objects.get())]
    steps[1:1] = acts[: 3 - seed % 2]
    for step in [*steps, *acts[3 - seed % 2 :]]:
        step()
        for _ in range(rng.randrange(4)):
            sweeps.sweep_batch(spammer.pk, 4)
    assert not list(find_differences())
    monkeypatch.setattr(sweeps, "BATCH", 500)
    sweeps.finish_sweeps()
    assert stored_state() == expected


def test_an_event_whose_id_was_given_out_again_comes_back_under_another(site):
    theirs = events_of(site.spammer)
    first = [kind.objects.filter(member=site.spammer).earliest("pk") for kind in KINDS]
    suspension = for_spam(member=site.spammer)
    newcomer = make_member()
    for event in first:
        event.member = newcomer
        event.save(force_insert=True)
    rebuild_counters()
    undone(suspension=suspension)
    assert events_of(site.spammer) == theirs
    assert events_of(newcomer) == dict.fromkeys(theirs, 1)
    assert not list(find_differences())


def test_of_twins_with_no_time_the_one_on_the_surviving_tag_comes_back(site):
    Thumb.objects.update(set_at=None)
    suspension = for_spam(member=site.spammer)
    merge(source=find_tag("noir"), target=find_tag("heist"), actor=None)
    undone(suspension=suspension)
    assert site.spammer.thumbs.get().value == Thumb.UP


@pytest.mark.slow
def test_a_report_comes_back_answered_if_its_tag_was_hidden_and_waits_if_that_was_undone(site):
    def waiting():
        return {row["tag__name"] for row in open_reports()}

    suspension = for_spam(member=site.spammer)
    assert waiting() == set()
    hiding = moderate(kind="hide-everywhere", tag=find_tag("heist"), movie=None, actor=None)
    undone(suspension=suspension)
    assert waiting() == {"cheap pills"} and site.spammer.reports.get().settled_by == hiding

    suspension = for_spam(member=site.spammer)
    undo(act=hiding, actor=None)
    undone(suspension=suspension)
    assert waiting() == {"cheap pills", "heist"}


def test_what_a_member_does_before_their_events_are_back_is_not_doubled(site, monkeypatch):
    suspension = for_spam(member=site.spammer)
    in_small_batches(monkeypatch)
    undone(suspension=suspension)
    store_thumb(member=site.spammer, movie=site.movie, tag=find_tag("noir"), value=Thumb.UP)
    for name in ("twist", "noir"):
        apply_tag(member=site.spammer, movie=site.movie, name=name)
    site.spammer.sheets.create(movie=make_movie(), tag_ids=[], drawn_at=clock.now())
    sweeps.finish_sweeps()
    assert list(site.spammer.thumbs.values_list("value", flat=True)) == [Thumb.UP, Thumb.UP]
    assert site.spammer.applications.count() == 3 and not site.spammer.turn_downs.exists()
    assert not list(find_differences())


@pytest.mark.parametrize("remove", [True, False])
def test_a_large_account_loses_its_login_at_once_and_the_catch_up_job_erases_the_rest(
    site, slowly, remove, catch_up
):
    assert delete_account(user=site.spammer.user, remove_contributions=remove) is False
    assert not User.objects.filter(username="spammer").exists() and site.spammer.searches.exists()
    catch_up()
    kept = {"Application": 2, "Thumb": 2, "TagReport": 1, "SurveyRating": 1, "SurveySheet": 1}
    assert events_of(site.spammer) == ({} if remove else kept)
    assert not Sweep.objects.exists() and not list(find_differences())
    assert JobRun.objects.get(job=sweeps.JOB).state == JobRun.State.DONE


def test_a_locked_database_after_the_account_is_closed_leaves_the_work_to_the_worker(site, monkeypatch):
    def locked(*arguments):
        raise OperationalError("database is locked")

    with monkeypatch.context() as patched:
        patched.setattr(sweeps, "sweep_batch", locked)
        assert delete_account(user=site.spammer.user, remove_contributions=True) is False
    sweeps.finish_sweeps()
    assert events_of(site.spammer) == {}


def test_a_suspension_and_its_undoing_do_not_call_off_a_removal(site, slowly):
    delete_account(user=site.spammer.user, remove_contributions=True)
    undone(suspension=for_spam(member=Member.objects.get(pk=site.spammer.pk)))
    sweeps.finish_sweeps()
    assert events_of(site.spammer) == {} and not WithdrawnEvent.objects.exists()


@pytest.mark.parametrize("remove", [True, False])
def test_deleting_a_suspended_account_leaves_nothing_personal(site, remove):
    suspension = suspend(member=site.spammer, reason="Sam Smith sells pills", actor=None)
    LogEntry.objects.log_actions(site.bystander.user.pk, [site.spammer.user], action_flag=2)
    delete_account(user=site.spammer.user, remove_contributions=remove)
    assert Suspension.objects.get().reason == ""
    assert LogEntry.objects.get().object_repr == "a deleted account"
    public = {"application", "thumb", "tagreport", "surveyrating", "surveysheet"}
    assert set(WithdrawnEvent.objects.values_list("kind", flat=True)) == (set() if remove else public)
    assert events_of(site.spammer) == {}
    undone(suspension=suspension)
    assert {kind.lower() for kind in events_of(site.spammer)} == (set() if remove else public)


@pytest.mark.slow
def test_the_number_of_statements_does_not_grow_with_the_events():
    def statements(tags):
        spammer, movie = make_member(), make_movie()
        for number in range(tags):
            tag = apply_tag(member=spammer, movie=movie, name=f"{tags} {number}")
            store_thumb(member=spammer, movie=movie, tag=tag, value=Thumb.UP)
        with CaptureQueriesContext(connection) as queries:
            undone(suspension=for_spam(member=spammer))
        return len(queries)

    statements(1)
    assert statements(2) == statements(20)


def test_an_export_has_none_of_a_suspended_members_events(site, tmp_path):
    for_spam(member=site.spammer)
    written = export_data(folder=tmp_path / "data")
    assert [written[f"{name}.csv"] for name in ("tags", "thumbs", "survey", "searches")] == [3, 1, 0, 1]


def test_importing_a_file_again_does_not_bring_a_suspended_tagger_back(monkeypatch):
    monkeypatch.setattr(
        "tagging.transfer.importing.storing.update_derived_data", lambda writer: rebuild_counters()
    )
    movie = make_movie()
    records = {
        "applications": [ApplicationRecord(user, movie.pk, "pills", None) for user in "12"],
        "searches": [SearchRecord("1", "pills", None)],
    }
    store_records(**records)
    before = stored_state()
    suspension = for_spam(member=Member.objects.get(external_id="1"))
    stored = store_records(**records)
    assert (stored.applications, stored.searches, Application.objects.count()) == (0, 0, 1)
    undone(suspension=suspension)
    assert stored_state() == before


def test_events_that_an_import_has_not_counted_yet_can_be_withdrawn(monkeypatch):
    monkeypatch.setattr("tagging.transfer.importing.storing.update_derived_data", lambda writer: None)
    store_records(applications=[ApplicationRecord("1", make_movie().pk, "pills", None)])
    for_spam(member=Member.objects.get())
    assert not Application.objects.exists() and not list(find_differences())


def test_a_batch_is_cut_short_when_its_tags_have_many_events_to_recount(monkeypatch):
    movie, spammer = make_movie(tags={"popular": 9, "rare": 1}), make_member()
    for name in ("popular", "rare"):
        apply_tag(member=spammer, movie=movie, name=name)
    in_small_batches(monkeypatch, size=5)
    monkeypatch.setattr("tagging.moderation.sweeps.EVENTS_READ_PER_MOVE", 1)
    for_spam(member=spammer)
    assert [each.tag.key for each in spammer.applications.all()] == ["rare"]
    assert not list(find_differences())
