from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from tests.live import LiveSite
from tests.processes.servers import Postgres, Redis


@pytest.fixture
def redis():
    server = Redis()
    server.start()
    yield server
    server.stop()


@pytest.fixture
def postgres():
    server = Postgres()
    server.start()
    yield server
    server.remove()


@pytest.fixture
def make_site(tmp_path):
    """Ask for it after the servers that the site uses, so that it closes before they do."""
    far_off = (datetime.now(UTC).hour + 12) % 24  # a new night would run each job again
    schedule = {"TAGLENS_JOB_SECONDS": "1", "TAGLENS_NIGHTLY_HOUR": str(far_off)}
    with ExitStack() as stack:

        def make(**options):
            site = stack.enter_context(LiveSite(tmp_path / "home", **schedule | options))
            site.run("shell", "--command=from tests.processes.community import fill; fill()")
            return site

        yield make
