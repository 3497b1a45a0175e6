import pytest

from tests.watching import make_healthy


@pytest.fixture(autouse=True)
def healthy_site(db, settings, tmp_path):
    settings.TAGLENS_HOME, settings.TAGLENS_BACKUPS = tmp_path, tmp_path / "backups"
    settings.TAGLENS_ADMINS = ["ann@example.org"]
    make_healthy()
