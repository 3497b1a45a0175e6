from dataclasses import replace
from functools import partial

import pytest
from django.core.management import call_command
from django.utils import timezone

from experiments.models import DailyPrecision
from experiments.results import daily
from movielens.ops.backup.services import back_up, restore
from tagging.common import jobs
from tagging.common.site import update_site
from tagging.datasets.records import ApplicationRecord, ThumbRecord
from tagging.models import JobRun, Member, Movie, Tag, TrainedModel, TrainedSuggester
from tagging.ranking import PAPER
from tagging.serving import refresh
from tagging.site.selectors import current_site
from tagging.suggest import Suggester
from tagging.suggestions import suggesting
from tagging.tags.counters import find_differences
from tagging.tags.services import store_thumb
from tagging.training import services as training
from tagging.training.services import set_priors
from tagging.transfer.importing import store_records
from tests.factories import make_movie, make_running_experiment
from tests.processes.races.racing import COMMIT


@pytest.fixture
def movie(race):
    update_site()
    return make_movie(tags={"noir": 2, "heist": 1})


class BlankSuggester:
    document_count = tag_count = 0

    def __init__(self, documents, about_films):
        list(documents)

    def to_bytes(self):
        return b""


JOBS = {
    "train": (partial(jobs.run_job, training.JOB, training.train_rankers), "tagging_application"),
    "suggest": (partial(jobs.run_job, suggesting.JOB, suggesting.train_suggester), "tagging_synopsis"),
    "refresh": (refresh.refresh_if_stale, '"avg_fraction"'),
    "log": (partial(jobs.run_job, daily.JOB, daily.log_precision), "experiments_creditedthumb"),
    "no result but its row": (partial(jobs.run_job, "count", lambda run: Tag.objects.count()), "tagging_tag"),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_worker_that_was_marked_as_killed_stores_nothing(race, movie, job, monkeypatch):
    make_running_experiment()
    monkeypatch.setattr(Suggester, "train", BlankSuggester)
    race.start(*JOBS[job])
    JobRun.objects.update(alive_at=timezone.now() - 2 * jobs.PRESUMED_DEAD)
    jobs.reap_killed_runs()
    assert "marked as killed" in race.finish()[0]

    record = JobRun.objects.values_list("state", "message", "result").get()
    assert record == ("killed", "Its worker stopped before it finished.", None)
    assert not any(model.objects.exists() for model in (TrainedModel, TrainedSuggester, DailyPrecision))
    assert not Tag.objects.exclude(avg_fraction=None).exists()


def test_an_import_waits_for_a_refresh_that_read_older_events(race, movie):
    older = race.start(refresh.refresh_if_stale, before='"avg_fraction"')
    records = [ApplicationRecord(str(user), movie.pk, "heist", None) for user in range(5)]
    race.start(partial(store_records, applications=records), before='SELECT.*"tagging_jobrun"', nth=2)
    older.finish()
    assert race.finish() == ["done", "done"]

    features = list(Tag.objects.order_by("pk").values_list("avg_fraction"))
    refresh.refresh_features()
    assert features == list(Tag.objects.order_by("pk").values_list("avg_fraction"))


def test_a_first_thumb_that_is_being_stored_as_the_priors_change_is_counted_with_the_new(race, movie):
    thumb = partial(
        store_thumb, member=Member.objects.create(), movie=movie, tag=Tag.objects.first(), value=1
    )
    race.start(thumb, before=COMMIT)
    race.start(partial(set_priors, priors=replace(PAPER, user_tag=replace(PAPER.user_tag, a=9))))
    assert race.finish() == ["done", "done"]
    assert not list(find_differences())


def test_a_backup_taken_during_an_import_restores_with_right_counters(race, movie, tmp_path):
    importing = partial(
        store_records,
        applications=[ApplicationRecord("ann", movie.pk, "twist", None)],
        thumbs=[ThumbRecord("ann", movie.pk, "noir", True, None)],
    )
    refresh.refresh_if_stale()
    race.start(importing, before='SELECT.*"spelling".*COUNT')
    back_up(path=tmp_path / "site.zip")
    assert race.finish() == ["done"]

    restore(path=tmp_path / "site.zip", overwrite=True)
    call_command("check_counters")
    assert (Movie.objects.get().num_apps, Tag.objects.get(key="noir").ups) == (4, 1)
    assert not current_site().refreshed_for
