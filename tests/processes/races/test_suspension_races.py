from functools import partial

import pytest

from movielens.accounts import sweeps
from movielens.moderation.services import merge, suspend, undo_suspension
from tagging.common.jobs import PRESUMED_DEAD
from tagging.common.site import update_site
from tagging.models import JobRun, Member, Suspension, Sweep, Thumb
from tagging.moderation.services import moderate
from tagging.tags.counters import find_differences
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag, store_thumb
from tests.factories import make_member, make_running_experiment
from tests.processes.races.racing import COMMIT
from tests.spammers import events_of, in_small_batches, spammed_site, stored_state

WITHDRAWING = 'INSERT INTO "tagging_withdrawnevent"'


@pytest.fixture
def site(race):
    update_site()
    make_running_experiment()
    return spammed_site()


def suspending(member, actor=None):
    return partial(suspend, member=member, reason="Spam", actor=actor)


def undoing():
    return partial(undo_suspension, suspension=Suspension.objects.get(), actor=None)


def thumbing(site, member, name):
    return partial(store_thumb, member=member, movie=site.movie, tag=find_tag(name), value=Thumb.UP)


def assert_withdrawn(member):
    assert events_of(member) == {} and not Sweep.objects.exists()
    assert not list(find_differences())


def test_a_thumb_that_is_being_stored_as_its_member_is_suspended_is_withdrawn_too(race, site):
    race.start(thumbing(site, site.spammer, "twist"), before=COMMIT)
    race.start(suspending(site.spammer))
    assert race.finish() == ["done", "done"]
    assert_withdrawn(site.spammer)


def test_a_thumb_that_waits_for_a_suspension_is_refused(race, site):
    late = thumbing(site, site.spammer, "twist")
    race.start(suspending(site.spammer), before='INSERT INTO "tagging_suspension"')
    race.start(late)
    assert race.finish() == ["done", "This account has been suspended."]
    assert_withdrawn(site.spammer)


def test_two_presses_suspend_once_and_undo_once(race, site):
    before = stored_state()
    race.start(suspending(site.spammer), before='INSERT INTO "tagging_suspension"')
    race.start(suspending(site.spammer))
    assert race.finish() == ["done", "That member is suspended already."]
    undo = undoing()
    race.start(undo, before='INSERT INTO "tagging_sweep"')
    race.start(undo)
    assert race.finish()[2:] == ["done", "That has been undone already."]
    assert stored_state() == before


def test_two_moderators_cannot_suspend_each_other(race, site):
    one, other = (make_member(group="Moderators") for _ in range(2))
    race.start(suspending(one, actor=other.user), before=COMMIT)
    race.start(suspending(other, actor=one.user))
    assert race.finish() == ["done", "Your own account has been suspended."]


@pytest.mark.parametrize("batch", [1, 2], ids=["of tags", "of thumbs"])
def test_others_acts_on_the_same_tags_during_a_batch_keep_the_counters_right(race, site, batch):
    other = Member.objects.create()
    acts = [
        partial(apply_tag, member=other, movie=site.movie, name="cheap pills"),
        thumbing(site, site.bystander, "heist"),
        partial(merge, source=find_tag("twist"), target=find_tag("noir"), actor=None),
    ]
    race.start(suspending(site.spammer), before=WITHDRAWING, nth=batch)
    for act in acts:
        race.start(act)
    assert race.finish() == ["done"] * 4
    assert_withdrawn(site.spammer)
    undoing()()
    assert site.spammer.applications.count() == 2 and not list(find_differences())


def test_a_report_that_is_dismissed_as_it_is_withdrawn_comes_back_dismissed(race, site, monkeypatch):
    in_small_batches(monkeypatch)
    suspending(site.spammer)()
    race.start(partial(moderate, kind="dismiss", tag=find_tag("heist"), movie=site.movie, actor=None), COMMIT)
    race.start(sweeps.finish_sweeps)
    assert race.finish() == ["done", "done"]
    undoing()()
    sweeps.finish_sweeps()
    assert site.spammer.reports.get().settled_by.kind == "dismiss"


def test_an_undo_overtakes_the_worker_that_is_still_withdrawing(race, site, monkeypatch):
    in_small_batches(monkeypatch)
    before = stored_state()
    suspending(site.spammer)()
    undo = undoing()
    race.start(sweeps.finish_sweeps, before=WITHDRAWING, nth=3)
    race.start(undo)
    assert race.finish() == ["done", "done"]
    sweeps.finish_sweeps()
    assert stored_state() == before


def test_a_worker_that_is_killed_in_a_batch_loses_nothing_and_the_next_goes_on(race, site, monkeypatch):
    in_small_batches(monkeypatch)
    before = stored_state()
    suspending(site.spammer)()
    killed = race.start(sweeps.finish_sweeps, before='DELETE FROM "tagging_thumb" ', nth=2)
    killed.process.kill()
    race.racers.remove(killed)
    assert site.spammer.thumbs.count() == 1 and not list(find_differences())
    run = JobRun.objects.get()
    JobRun.objects.update(alive_at=run.alive_at - 2 * PRESUMED_DEAD)
    sweeps.finish_sweeps()
    assert_withdrawn(site.spammer)
    undoing()()
    sweeps.finish_sweeps()
    assert stored_state() == before
