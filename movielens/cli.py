"""The `taglens` command, which is also manage.py."""

import os
import sys
from importlib.metadata import version
from tempfile import TemporaryDirectory

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import NotSupportedError

from movielens.home import default_home
from tagging.common.outages import explain_outage


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["version"] or "--version" in arguments:
        print("TagLens", version("taglens"))
    elif arguments[:1] in ([], ["help"]) or {"--help", "-h"} & set(arguments):
        # Django reads the settings even to print help, and they make the home.
        with TemporaryDirectory() as home:
            _run(home)
    else:
        _run(os.environ.get("TAGLENS_HOME") or str(default_home(arguments)))


def _run(home: str) -> None:
    # Settings are read before a command parses its options, so the home is chosen here.
    os.environ["TAGLENS_HOME"] = home
    try:
        if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
            _list_commands()
        else:
            execute_from_command_line()
        sys.stdout.flush()
    except (ImproperlyConfigured, NotSupportedError) as error:  # the second is a database that is too old
        sys.exit(str(error))
    except BrokenPipeError:  # as after `| head`
        os._exit(1)  # a normal exit would try to flush the output again
    except Exception as error:
        if "--traceback" in sys.argv or not (outage := explain_outage(error)):
            raise
        sys.exit(f"{outage} Run the command again once that is fixed.")


def _list_commands() -> None:
    """Django's own list would bury ours among its thirty, and describe none."""
    django.setup()
    for name, app in sorted(get_commands().items()):
        if app in ("movielens", "experiments", "tagging"):
            print(f"{name:<22}", load_command_class(app, name).help.partition(". ")[0].rstrip("."))
    print("\n`taglens help NAME` explains one. `taglens help --commands` adds Django's, such as migrate.")
