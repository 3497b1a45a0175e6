from datetime import timedelta

import pytest
from django.db.models import F

from tagging import clock, tasks
from tagging.common import jobs
from tagging.datasets.records import ApplicationRecord
from tagging.models import JobRun, Member, MovieTag, Repeat, Thumb
from tagging.moderation.renaming import rename_tag
from tagging.serving import features, refresh
from tagging.tags.services import apply_tag, record_search, remove_tag, store_thumb
from tagging.transfer.importing import store_records
from tests.factories import make_movie

pytestmark = pytest.mark.django_db


def test_the_nightly_refresh_runs_once_a_night_under_the_lock_of_every_refresh(monkeypatch):
    apply_tag(member=Member.objects.create(), movie=make_movie(), name="noir")
    running, read = [], refresh.store_features

    def reading(*args):
        running.append(set(JobRun.objects.filter(state="running").values_list("job", flat=True)))
        return read(*args)

    monkeypatch.setattr(refresh, "store_features", reading)
    tasks.refresh_all()
    tasks.refresh_all()
    assert running == [{refresh.JOB, refresh.NIGHTLY_JOB}]
    assert MovieTag.objects.get().echo is not None
    assert not jobs.is_due(refresh.NIGHTLY_JOB)


def test_the_refresh_finishes_an_import_that_was_killed_after_counting(monkeypatch):
    movie = make_movie()
    tasks.refresh_features()
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(refresh, "refresh_features", None)
        store_records(applications=[ApplicationRecord("ann", movie.pk, "twist", None)])
    tasks.refresh_features()
    assert MovieTag.objects.get().echo is not None


def refreshes():
    """Whether the job finds a refresh due."""
    before = JobRun.objects.last()
    refresh.refresh_if_stale()
    return JobRun.objects.last() != before


def test_each_kind_of_change_causes_one_refresh():
    movie, ann = make_movie(tags={"noir": 1, "heist": 1}), Member.objects.create()
    noir, heist = (each.tag for each in MovieTag.objects.order_by("pk"))

    def thumb(tag, value):
        store_thumb(member=ann, movie=movie, tag=tag, value=value)

    for change in (
        lambda: apply_tag(member=ann, movie=movie, name="noir"),
        lambda: remove_tag(member=ann, movie=movie, tag=noir),
        lambda: (thumb(noir, Thumb.UP), thumb(heist, Thumb.DOWN)),
        lambda: (thumb(noir, Thumb.DOWN), thumb(heist, Thumb.UP)),
        lambda: thumb(noir, Thumb.NONE),
        lambda: record_search(member=None, tag=noir),
        lambda: rename_tag(tag=noir, name="film noir", actor=None),
    ):
        change()
        assert (refreshes(), refreshes()) == (True, False)


def test_a_long_refresh_is_followed_by_a_rest_of_about_ten_times_its_length():
    refresh.refresh_features()
    JobRun.objects.update(result={"seconds": 60})
    make_movie(tags={"noir": 1})
    for minutes, is_due in ((8, False), (10, True)):
        with clock.at(clock.now() + timedelta(minutes=minutes)):
            assert refreshes() == is_due


@pytest.mark.parametrize("step", ["store_features", "build_shortlists"])
@pytest.mark.parametrize("change", [refresh.mark_features_stale, lambda: make_movie(tags={"noir": 1})])
def test_a_change_during_a_refresh_causes_another(monkeypatch, step, change):
    with monkeypatch.context() as patch:
        patch.setattr(refresh, step, lambda *_: change())
        refresh.refresh_features()
    assert (refreshes(), refreshes()) == (True, False)


def test_a_refresh_that_failed_is_repeated(monkeypatch):
    refresh.refresh_features()
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(refresh, "build_shortlists", None)
        refresh.refresh_features()
    assert refreshes()


def test_a_refresh_writes_only_the_rows_that_changed(monkeypatch):
    make_movie(tags={"noir": 2, "heist": 1})
    refresh.refresh_features()
    right, wrong = list(MovieTag.objects.order_by("pk").values()), MovieTag.objects.last().pk
    MovieTag.objects.filter(pk=wrong).update(echo=F("echo") + 1e-9)
    written, update = [], features.update_rows

    def recording(model, columns, rows):
        written.extend(row[0] for row in rows)
        update(model, columns, rows)

    monkeypatch.setattr(features, "update_rows", recording)
    refresh.refresh_features()
    assert (written, list(MovieTag.objects.order_by("pk").values())) == ([wrong], right)


def test_a_tag_that_nobody_applies_any_more_loses_its_features():
    movie, ann = make_movie(tags={"zombies": 1}), Member.objects.create()
    tag = apply_tag(member=ann, movie=movie, name="zombie")
    refresh.refresh_features()
    assert MovieTag.objects.get(tag=tag).repeats == "zombies"
    remove_tag(member=ann, movie=movie, tag=tag)
    refresh.refresh_if_stale()
    stored = MovieTag.objects.values_list("coherence", "echo", "tag__reputation", "repeats").get(tag=tag)
    assert stored == (None, None, None, "")
    assert not Repeat.objects.exists()


def test_a_tag_that_is_renamed_during_a_refresh_keeps_its_features(monkeypatch):
    make_movie(tags={"noir": 2, "heist": 1})
    refresh.refresh_features()
    stored = MovieTag.objects.order_by("pk").values_list("echo", "coherence", "tag__reputation")
    before = list(stored)

    def read_and_then_rename(read=refresh.read_events, **options):
        events = read(**options)
        rename_tag(tag=MovieTag.objects.first().tag, name="other", actor=None)
        return events

    monkeypatch.setattr(refresh, "read_events", read_and_then_rename)
    refresh.refresh_features()
    assert list(stored.all()) == before
