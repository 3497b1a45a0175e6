"""What a host site's calls cost during a study.

    python -m benchmarks.speed.host_site HOME

HOME is a site that build_site.py made. Ranking is compared with the same route filled by a plain count of
applications, and a batch of events with others sent one by one, scaled to as many.
Users and events are simulated.
"""

import argparse
import json
import random
import time
from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks import harness
from benchmarks.speed.pages import WARM_UP, Server, add_baseline_index, compare

USERS = 300
PAGE = 20
BATCH = 1_000
SINGLES = 100


@dataclass(frozen=True)
class Call:
    key: str
    route: str
    body: dict
    form = None

    def send(self, browser):
        return browser.post_as_host(f"/api/v1/host/{self.route}/", self.key, self.body)


class Host:
    """Its users are drawn from the site's raters, and its items by how often they are tagged."""

    def __init__(self):
        from experiments.studies.live import live_study
        from movielens.host.keys import create_key
        from tagging.models import Member, Movie, Thumb

        assert live_study(), "The site's study has ended, so nothing would be logged. Build the site again."
        raters = Member.objects.filter(pk__in=Thumb.objects.values("member")).exclude(source="")
        source = raters.last().source
        self.key = create_key(name=f"benchmark-{time.time_ns()}", source=source, actor=None)[1]
        ids = list(raters.filter(source=source).values_list("external_id", flat=True))
        self.users = random.sample(ids, min(USERS, len(ids)))
        tagged = Movie.objects.filter(num_apps__gt=0).order_by("-num_apps", "id").only("item_id", "num_apps")
        self.items, self.weights = zip(*((movie.public_id, movie.num_apps) for movie in tagged), strict=True)

    def rank(self, items, signed_in=True):
        return Call(
            self.key, "rank", {"user": random.choice(self.users) if signed_in else None, "items": items}
        )

    def page(self, number):
        return self.items[number * PAGE : (number + 1) * PAGE]

    def events(self, browser, number=BATCH):
        """A batch of what users do with tags that they were just shown: mostly thumbs."""
        events = []
        while len(events) < number:
            call = self.rank(random.choices(self.items, self.weights, k=10))
            for shown in json.loads(call.send(browser)[1])["results"]:
                if shown["tags"]:
                    [kind] = random.choices(["thumb", "apply", "remove", "search"], [60, 25, 5, 10])
                    event = {"type": kind, "user": call.body["user"], "tag": random.choice(shown["tags"])}
                    event["item"] = None if kind == "search" else shown["item"]
                    event["value"] = random.choice(["up", "down"]) if kind == "thumb" else None
                    events.append(event | {"time": time.time()})
        return events[:number]


def compare_batch(host, server):
    def cost(batches):
        """Milliseconds of CPU, and by the clock."""
        cpu = clock = 0
        for batch in batches:
            spent, answer = Call(host.key, "events", {"events": batch}).send(server.browser)
            assert json.loads(answer)["stored"] == len(batch), answer
            cpu, clock = cpu + float(server.browser.last_headers["X-CPU-Milliseconds"]), clock + spent
        return cpu, clock

    singles = [[event] for event in host.events(server.browser, WARM_UP + SINGLES)]
    cost(singles[:WARM_UP])
    singly = [spent * BATCH / SINGLES for spent in cost(singles[WARM_UP:])]
    together = sorted(cost([host.events(server.browser)]) for _ in range(3))[1]
    row = [f"{BATCH:,} events"]
    for one, many in zip(together, singly, strict=True):
        row += [f"{one:,.0f} ms", f"{many:,.0f} ms", f"{one / many:.3f}"]
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--requests", type=int, default=60, help="of each kind")
    parser.add_argument("--port", type=int, default=8120, help="the first of three ports")
    options = parser.parse_args()
    harness.open_site(options.home)
    add_baseline_index()
    host = Host()
    kinds = {
        "One of the first 50 pages": lambda: host.rank(host.page(random.randrange(1, 50))),
        "The same, for a visitor": lambda: host.rank(host.page(random.randrange(1, 50)), signed_in=False),
        "The 20 most tagged": lambda: host.rank(host.page(0)),
        "20 random tagged items": lambda: host.rank(random.sample(host.items, PAGE)),
    }
    applications = ["metered", "baseline:counting('sorted')", "baseline:counting('window')"]
    with ExitStack() as stack:
        for port, application in enumerate(applications, options.port):
            stack.enter_context(harness.served(options.home, port, application))
        ours, *rivals = (Server(options.port + offset) for offset in range(3))
        print(f"{options.home}: {harness.describe()}\nCPU time includes the database's.\n")
        print(f"Medians of {options.requests} requests. “Theirs” is the faster of two plain counts.\n")
        calls = {kind: [draw() for _ in range(options.requests + WARM_UP)] for kind, draw in kinds.items()}
        header = ["Ranking", "Our CPU", "Their CPU", "Change", "Our clock", "Their clock", "Change"]
        harness.print_table(header, (compare(kind, each, ours, rivals) for kind, each in calls.items()))
        print(f"The batch is the median of three. “Singly” is scaled up from {SINGLES} events.\n")
        header = ["Sending", "Batch CPU", "Singly", "Ratio", "Batch clock", "Singly", "Ratio"]
        harness.print_table(header, [compare_batch(host, ours)])


if __name__ == "__main__":
    main()
