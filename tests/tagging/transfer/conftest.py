import json
from io import StringIO

import pytest
from django.core.management import call_command


@pytest.fixture
def run_import():
    """The command's JSON."""

    def run(*arguments):
        printed = StringIO()
        call_command(
            "import_data", *map(str, arguments), "--json", verbosity=0, stdout=printed, stderr=StringIO()
        )
        return json.loads(printed.getvalue())

    return run


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write
