"""The `taglens` command, which is also manage.py."""

import os
import sys

from django.core.management import execute_from_command_line

from movielens.home import DEMO_HOME


def main() -> None:
    # Settings are read before a command parses its options, so the demo's home is chosen here.
    opens_demo = sys.argv[1:2] == ["up"] and not any(word.startswith("--data") for word in sys.argv)
    if opens_demo and not os.environ.get("TAGLENS_HOME"):
        os.environ["TAGLENS_HOME"] = str(DEMO_HOME)
    execute_from_command_line()
