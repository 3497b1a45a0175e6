"""A command that writes over a file with people's data leaves it readable by its owner alone."""

import pytest
from django.core.management import call_command

from tests.experiments.panels import launched_panel, tagged_movies, take_part


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "command",
    [
        "experiment participants panel --to-pay {}/pay.csv",
        "experiment participants panel --key {}/key.csv",
        "experiment export panel {}",
        "backup {}/site.zip",
    ],
)
def test_a_file_that_anyone_could_read_becomes_private(command, tmp_path):
    tagged_movies()
    take_part(launched_panel(), "ann")
    call_command("experiment", "stop", "panel", "--reason", "Enough")
    call_command(*command.format(tmp_path).split())
    for path in tmp_path.iterdir():
        path.chmod(0o644)
    call_command(*command.format(tmp_path).split())
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
