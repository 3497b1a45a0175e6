import pytest

from tests.watching import forget_this_process, make_well


@pytest.fixture(autouse=True)
def well_site(db, settings, tmp_path):
    settings.TAGLENS_HOME, settings.TAGLENS_BACKUPS = tmp_path, tmp_path / "backups"
    settings.TAGLENS_ADMINS = ["ann@example.org"]
    make_well()
    yield
    forget_this_process()
