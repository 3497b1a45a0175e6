import pytest

from tagging.models import Member
from tests.experiments.studies import launched, on_day, tagged_movie
from tests.factories import make_member


@pytest.fixture
def half_a_day_into_the_study(db):
    with on_day(0.5):
        yield


@pytest.fixture
def large(monkeypatch):
    """A study with one thumb is too large to count in a request."""
    monkeypatch.setattr("experiments.results.thumb_log.LARGE_LOG", 0)


@pytest.fixture
def study():
    return launched()


@pytest.fixture
def movie():
    return tagged_movie()


@pytest.fixture
def ann():
    return Member.objects.create()


@pytest.fixture
def bo():
    return Member.objects.create()


@pytest.fixture
def researcher(client):
    user = make_member("rae", group="Researchers").user
    client.force_login(user)
    return user
