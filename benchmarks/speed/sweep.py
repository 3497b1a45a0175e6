"""The CPU time of every command, nightly job, page and API route, on a copy of an SQLite site.

    python -m benchmarks.speed.sweep HOME

It runs the script in `commands.py`, which takes studies through their states and visits the routes in each.
It prints the slowest first, and then each command and route that never succeeded.
"""

import argparse
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import harness


def sweep(only, limit):
    from benchmarks.speed import commands, routes

    site, ran, visited = routes.Site(limit), [], []
    for line in commands.script():
        if line.startswith("VISIT "):
            visited += map(noted, site.visit(line.removeprefix("VISIT "), only))
        elif only.search(line) or line.startswith("+"):
            ran.append(noted(commands.run(line.removeprefix("+"), site, limit)))

    print(harness.describe(), "\n")
    harness.print_table(["Command", "CPU seconds", "Peak MB", "Error"], slowest_first(ran))
    harness.print_table(["Request", "CPU ms", "Again", "Queries", "Status"], slowest_first(visited))
    missed = [*commands.not_covered(ran), *site.not_covered()]
    if not only.pattern:
        print("Not covered:", *missed, sep="\n  ")


def noted(row):
    print(*row, sep="\t", file=sys.stderr)
    return row


def slowest_first(rows):
    return sorted(rows, key=lambda row: -row[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--only", type=re.compile, default="", help="a pattern for commands and requests")
    parser.add_argument("--limit", type=int, default=600, help="the CPU seconds at which each is stopped")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        home = shutil.copytree(options.home, Path(folder, "home"))
        (home / harness.MARK).write_text("")
        harness.open_site(home)
        with chdir(folder):
            sweep(options.only, options.limit)


if __name__ == "__main__":
    main()
