from functools import partial

import pytest
from django.db import connection

from experiments.lifecycle import services as lifecycle
from experiments.models import CreditedThumb, Experiment, Exposure, FrozenThumb
from experiments.results import freeze_ended
from experiments.results.rows import exposure_rows
from experiments.serving import consent
from experiments.serving.services import set_thumb, show_tags
from movielens.moderation.services import merge
from tagging import clock
from tagging.common.site import lock_site, update_site
from tagging.models import Member, Tag, Thumb
from tests.experiments.studies import counts, logged, report_of, tagged_movie
from tests.factories import make_running_experiment
from tests.processes.races.racing import COMMIT


@pytest.fixture
def study(race):
    update_site()
    return make_running_experiment()


@pytest.fixture
def movie(study):
    return tagged_movie()


def viewing(movie, member=None):
    viewer = member or Member.objects.create()
    return partial(show_tags, movies=[movie], viewer=viewer, page=Exposure.Page.MOVIE)


def thumbing(movie, key="noir"):
    """By a member who has been shown the tag."""
    viewing(movie, member := Member.objects.create())()
    return partial(set_thumb, member=member, movie=movie, tag=Tag.objects.get(key=key), value=1)


def stopping(study):
    def stop_and_freeze():
        lifecycle.stop(experiment=study, reason="Enough")
        freeze_ended()

    return stop_and_freeze


def pausing(study):
    return partial(lifecycle.pause, experiment=study, reason="A fault")


def ending(study):
    return clock.at(study.ends_at)(freeze_ended)


@pytest.mark.parametrize("step", ['FROM "experiments_exposure"', 'FROM "experiments_experiment"'])
def test_a_thumb_that_is_being_stored_as_a_study_is_stopped_is_in_its_result(race, study, movie, step):
    race.start(thumbing(movie), before=step)
    race.start(stopping(study))
    assert race.finish() == ["done", "done"]
    assert counts(report_of(study)) == (1, 1)
    assert Thumb.objects.get().set_at == FrozenThumb.objects.get().set_at < study.stopped_at


@pytest.mark.parametrize("closing", [stopping, pausing])
def test_a_thumb_or_a_view_that_comes_while_a_study_is_being_closed_does_not_count(
    race, study, movie, closing
):
    thumb, view = thumbing(movie), viewing(movie)
    race.start(closing(study), before='INSERT INTO "tagging_auditentry"')
    race.start(thumb), race.start(view)
    assert race.finish() == ["done"] * 3
    assert (Thumb.objects.count(), CreditedThumb.objects.count(), Exposure.objects.count()) == (1, 0, 1)


def test_a_thumb_that_comes_while_a_study_is_being_resumed_counts(race, study, movie):
    thumb = thumbing(movie)
    pausing(study)()
    race.start(partial(lifecycle.resume, experiment=study), before=COMMIT)
    race.start(thumb)
    assert race.finish() == ["done", "done"]
    assert counts(report_of(study)) == (1, 1)


@pytest.mark.parametrize("late", ["thumb", "view"])
def test_the_freeze_waits_for_a_thumb_or_a_view_from_before_the_end(race, study, movie, late):
    """One at a time, since on SQLite a second writer could not have begun before the freeze."""
    actions = {"thumb": thumbing(movie), "view": viewing(movie)}
    under_way = actions.pop(late)
    for earlier in actions.values():
        earlier()
    race.start(under_way, before=COMMIT)
    race.start(ending(study))
    assert race.finish() == ["done"] * 2
    report = report_of(study)
    assert counts(report) == logged(report)[-1] == (1, 1)
    assert len(list(exposure_rows(study))) == Exposure.objects.count()


def test_a_view_that_was_being_ranked_when_the_study_stopped_is_not_logged(race, study, movie):
    race.start(viewing(movie), before="tagging_movietag")
    race.start(stopping(study))
    assert race.finish() == ["done", "done"]
    assert not Exposure.objects.exists()


def test_a_merge_that_began_before_a_stop_leaves_the_result_its_tags(race, study, movie):
    thumbing(movie, "heist")()
    tags = Tag.objects.in_bulk(field_name="key")
    race.start(partial(merge, source=tags["heist"], target=tags["noir"], actor=None), '^BEGIN|"tagging_site"')
    race.start(partial(lifecycle.stop, experiment=study, reason="Enough"))
    assert race.finish() == ["done", "done"]
    freeze_ended()
    assert FrozenThumb.objects.get().tag == "heist"


def test_thumbs_and_views_wait_neither_for_each_other_nor_for_staff(race, study, movie):
    first, second, view = thumbing(movie, "noir"), thumbing(movie, "heist"), viewing(movie)
    race.start(lock_site, before=COMMIT), race.start(first, before=COMMIT)
    others = [race.start(second), race.start(view)]
    if connection.vendor == "sqlite":  # which has one writer at a time
        race.racers[0].release(), race.racers[1].release()
    assert [other.finish() for other in others] == ["done", "done"]


@pytest.mark.parametrize("step", ["tagging_movietag", "INSERT INTO experiments_exposure"])
def test_a_page_view_that_meets_its_viewers_withdrawal_leaves_nothing(race, study, movie, step):
    Experiment.objects.update(opt_in=True)
    answer = {"member": Member.objects.create(), "study_id": study.pk}
    consent.consent(**answer)
    race.start(viewing(movie, answer["member"]), before=step)
    race.start(partial(consent.withdraw, **answer))
    assert race.finish() == ["done", "done"]
    assert not Exposure.objects.exists()


def test_two_pages_that_find_an_arms_ranker_missing_pause_the_study_once(race, study, movie):
    study.arms.update(ranker="gone")
    first, second = viewing(movie), viewing(movie)
    race.start(first, before="INSERT INTO .experiments_pause")
    race.start(second)
    assert race.finish() == ["done", "done"]
    assert (study.pauses.count(), Exposure.objects.count()) == (1, 0)
