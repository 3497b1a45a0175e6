"""How long pages take for signed-in members during a study, beside a baseline or beside another checkout.

    python -m benchmarks.speed.pages HOME
    python -m benchmarks.speed.pages HOME --against CHECKOUT OTHER_HOME

HOME is a site that build_site.py made. The baseline is the same pages with the ranking replaced by a plain
count of applications. CHECKOUT is another version of TagLens with its own .venv, and OTHER_HOME is a copy
of the same site for it to serve. Every request goes to each gunicorn server in turn, in a random order.
"""

import argparse
import json
import random
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks import harness
from benchmarks.speed.visits import draw_visits

WARM_UP = 5
PAGES = ("Search", "Movie page")  # the kinds of request that show ranked tags
SIGN_IN = """
import json, sys
from benchmarks import harness
harness.open_site(sys.argv[1])
from tagging.models import Member
members = Member.objects.filter(pk__in=sys.argv[2:])
print(json.dumps([(member.pk, harness.sign_in(member)) for member in members]))
"""


class Server:
    def __init__(self, port, sessions=None):
        self.browser, self.sessions = harness.Browser(port), sessions

    def time(self, visit):
        """The request's milliseconds of CPU, and by the clock."""
        if self.sessions:
            visit = replace(visit, session=self.sessions[visit.member])
        if visit.form:  # a thumb follows a page, so that it has an exposure to be credited to
            replace(visit, path=visit.path.removesuffix("tags/"), form=None).send(self.browser)
        clock = visit.send(self.browser)[0]
        return float(self.browser.last_headers["X-CPU-Milliseconds"]), clock


def sign_in_elsewhere(checkout, home, visits):
    """Sessions on the other site, made by the other checkout's own code."""
    members = {str(visit.member) for each in visits.values() for visit in each}
    command = [checkout / ".venv/bin/python", "-c", SIGN_IN, home, *members]
    return dict(json.loads(subprocess.check_output(command, cwd=checkout)))


def add_baseline_index():
    """A site that counted applications for every page would have this index."""
    from django.db import connection

    index = "CREATE INDEX IF NOT EXISTS for_baseline ON tagging_application (movie_id, tag_id)"
    connection.cursor().execute(index)


def compare(kind, visits, ours, rivals):
    """One row of the table. Of several rivals, the fastest counts."""
    times, servers = defaultdict(list), [ours, *rivals]
    for turn, visit in enumerate(visits):
        for server in random.sample(servers, len(servers)):
            spent = server.time(visit)
            if turn >= WARM_UP:
                times[server].append(spent)
    columns = {server: list(zip(*each, strict=True)) for server, each in times.items()}
    rival = min(rivals, key=lambda server: median(columns[server][0]))
    row = [kind]
    for mine, theirs in zip(columns[ours], columns[rival], strict=True):
        ratio = median(a / b for a, b in zip(mine, theirs, strict=True))
        row += [f"{median(mine):.1f} ms", f"{median(theirs):.1f} ms", f"{ratio - 1:+.0%}"]
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--against", nargs=2, metavar=("CHECKOUT", "OTHER_HOME"), type=Path)
    parser.add_argument("--requests", type=int, default=60, help="of each kind")
    parser.add_argument("--only", default="", help="measure only the kinds whose name contains this")
    parser.add_argument("--port", type=int, default=8120, help="the first of three ports")
    options = parser.parse_args()
    harness.open_site(options.home)
    drawn = draw_visits(options.requests + WARM_UP, seed=time.time_ns())
    visits = {kind: each for kind, each in drawn.items() if options.only in kind}

    with ExitStack() as stack:

        def serve(offset, home, application="metered", sessions=None, **where):
            port = options.port + offset
            stack.enter_context(harness.served(home, port, application, **where))
            return Server(port, sessions)

        if options.against:
            checkout, home = (path.resolve() for path in options.against)
            rival = f"the checkout in {checkout}"
            rivals = [serve(1, home, sessions=sign_in_elsewhere(checkout, home, visits), checkout=checkout)]
        else:
            add_baseline_index()
            rival = "the same pages with the faster of two plain counts of applications"
            visits = {kind: each for kind, each in visits.items() if kind.startswith(PAGES)}
            rivals = [
                serve(offset, options.home, f"baseline:counting('{way}')")
                for offset, way in enumerate(["sorted", "window"], 1)
            ]
        ours = serve(0, options.home)

        print(f"{options.home}: {harness.describe()}")
        print(f"Medians of {options.requests} requests. “Theirs” is {rival}.")
        print("CPU time includes the database's. “Change” is the median change for the same request.\n")
        header = ["Request", "Our CPU", "Their CPU", "Change", "Our clock", "Their clock", "Change"]
        harness.print_table(header, (compare(kind, each, ours, rivals) for kind, each in visits.items()))


if __name__ == "__main__":
    main()
