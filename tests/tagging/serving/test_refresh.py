import pytest

from tagging import tasks
from tagging.common import jobs
from tagging.datasets.records import ApplicationRecord
from tagging.models import Genre, JobRun, Member, MovieTag
from tagging.serving import refresh
from tagging.tags.applications import apply_tag
from tagging.transfer.importing import store_records
from tests.factories import make_movie

pytestmark = pytest.mark.django_db


def test_the_full_pass_runs_once_a_night_under_the_lock_of_every_refresh(monkeypatch):
    apply_tag(member=Member.objects.create(), movie=make_movie(), name="noir")
    running, read = [], refresh.read_community

    def reading():
        running.append(set(JobRun.objects.filter(state="running").values_list("job", flat=True)))
        return read()

    monkeypatch.setattr(refresh, "read_community", reading)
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


def test_a_change_of_genres_in_the_admin_is_followed(admin_client):
    movie = make_movie(tags={"funny": 1})
    tasks.refresh_features()
    fields = {"listed_title": movie.listed_title, "genres": Genre.objects.create(name="Comedy").pk}
    fields |= {"synopsis-TOTAL_FORMS": 0, "synopsis-INITIAL_FORMS": 0}
    assert admin_client.post(f"/admin/tagging/movie/{movie.pk}/change/", fields).status_code == 302
    tasks.refresh_features()
    assert MovieTag.objects.get().names_genre
