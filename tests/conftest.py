import os
from dataclasses import replace

import pytest
from django.core.cache import cache
from hypothesis import settings

from tests.mail import send_through, serving_mail
from tests.needs import ROOT

SLOW_FOLDERS = {ROOT / "tests" / name for name in ("browser", "processes", "movielens/ops/backup")}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def empty_cache(request):
    """Its table has no model, so Django does not empty it after a transactional test."""
    marker = request.node.get_closest_marker("django_db")
    commits = marker and marker.kwargs.get("transaction")
    if commits or {"transactional_db", "live_server"}.intersection(request.fixturenames):
        request.getfixturevalue("transactional_db")
        request.addfinalizer(cache.clear)


@pytest.fixture
def mail_server(settings, monkeypatch, tmp_path):
    with serving_mail(tmp_path) as server:
        send_through(server, settings, monkeypatch)
        yield server


@pytest.fixture
def set_limit(settings):
    def set_limit(action, most):
        limits = settings.TAGLENS_LIMITS
        settings.TAGLENS_LIMITS = limits | {action: replace(limits[action], most=most)}

    return set_limit


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FOLDERS.intersection(item.path.parents):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TEST_FORBID_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped where everything should be installed: {report.longrepr[-1]}"
    return report
