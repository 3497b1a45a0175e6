"""Many members thumbing and tagging at once through gunicorn: on many tags, and then all on one.

    python -m benchmarks.speed.crowd HOME

It exits 1 if a request failed, an acknowledged act is not stored, or a counter differs from the events.
"""

import argparse
import http.client
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks import harness

THUMBS = {"up": 1, "down": -1, "clear": 0}


class Client:
    """One member, who remembers what the site acknowledged."""

    def __init__(self, port):
        from tagging.models import Member

        self.member = Member.objects.create()
        self.browser = harness.Browser(port, harness.sign_in(self.member))
        self.thumbs, self.applied = {}, {}

    def run(self, pairs, seconds):
        """The milliseconds of each act, and the failures."""
        rng, until = random.Random(self.member.pk), time.monotonic() + seconds
        times, failures, seen = [], [], set()
        while time.monotonic() < until:
            movie, tag, name = rng.choice(pairs)
            verb = rng.choice(["up", "up", "down", "down", "clear", "add", "remove"])
            form = {"tags": name} if verb == "add" else {"act": f"{verb}:{tag}"}
            try:
                if movie not in seen:
                    self.browser.get(f"/movies/{movie}/")
                    seen.add(movie)
                times.append(self.browser.post(f"/movies/{movie}/tags/", **form)[0])
            except (OSError, http.client.HTTPException) as failure:
                failures.append(failure)
                self.browser.connection.close()
                continue
            if verb in THUMBS:
                self.thumbs[movie, tag] = THUMBS[verb]
            else:
                self.applied[movie, tag] = verb == "add"
        return times, failures

    def lost(self):
        thumbs = {
            (movie, tag): value
            for movie, tag, value in self.member.thumbs.values_list("movie", "tag", "value")
        }
        applied = set(self.member.applications.values_list("movie", "tag"))
        wrong_thumbs = sum(thumbs.get(pair, 0) != value for pair, value in self.thumbs.items())
        return wrong_thumbs + sum(
            (pair in applied) != is_applied for pair, is_applied in self.applied.items()
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--port", type=int, default=8120)
    options = parser.parse_args()
    harness.open_site(options.home)
    from tagging.models import Movie, MovieTag
    from tagging.tags.counters import find_differences
    from tagging.text.tags import quote_tag

    top = list(Movie.objects.order_by("-num_apps")[:20])
    best = (
        MovieTag.objects.visible()
        .filter(movie__in=top)
        .order_by("-num_apps")
        .values_list("movie", "tag", "tag__name")
    )
    pairs = [(movie, tag, quote_tag(name)) for movie, tag, name in best[:200]]
    rows = []
    # A thread for each client, so that all of them are in the database at once.
    with harness.served(options.home, options.port, threads=-(-options.clients // 2)):
        for case, chosen in {"200 tags of the top movies": pairs, "One tag of one movie": pairs[:1]}.items():
            clients = [Client(options.port) for _ in range(options.clients)]
            with ThreadPoolExecutor(options.clients) as pool:
                runs = [pool.submit(client.run, chosen, options.seconds) for client in clients]
            times, failures = ([each for run in runs for each in run.result()[part]] for part in (0, 1))
            for failure in failures[:3]:
                print(failure, file=sys.stderr)
            pace = (f"{figure:,.0f}" for figure in (len(times) / options.seconds, median(times), max(times)))
            rows.append([case, f"{len(times):,}", *pace, len(failures), sum(each.lost() for each in clients)])
    print(harness.describe(), "\n")
    harness.print_table(["Case", "Acts", "A second", "Median ms", "Slowest ms", "Errors", "Lost"], rows)
    differences = len(list(find_differences()))
    print(f"Counters that differ from the events: {differences}")
    sys.exit(bool(differences or any(row[-1] or row[-2] for row in rows)))


if __name__ == "__main__":
    main()
