"""What a title search costs, beside a page of browsing and beside a scan of every title.

    python benchmarks/titles.py build REAL ml-latest-part
    python benchmarks/titles.py build TENFOLD ml-latest-part
    python benchmarks/titles.py grow TENFOLD
    python benchmarks/titles.py cost REAL TENFOLD
    python benchmarks/titles.py found REAL

Set DATABASE_URL to an empty database to build on PostgreSQL, which must run on this machine.
"""

import argparse
import os
import random
import re
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, nullcontext
from pathlib import Path
from statistics import median
from unittest.mock import patch

import harness

KNOWN = 3_000  # the most tagged movies, whose titles are typed
WARM_UP = 3


def misspelt(title, rng):
    word = max(title.split(), key=len)
    place = rng.randrange(len(word))
    return title.replace(word, word[:place] + word[place + 1 :], 1) if len(word) > 4 else title


# Simulated ways to type a title, from its lower-case name and its year.
WAYS = {
    "The whole title": lambda title, year, rng: title,
    "With its year": lambda title, year, rng: f"{title} {year}",
    "Without punctuation": lambda title, year, rng: re.sub(r"[^\w ]", "", title),
    "Without spaces": lambda title, year, rng: title.replace(" ", ""),
    "With or without “the”": lambda title, year, rng: (
        title[4:] if title.startswith("the ") else f"the {title}"
    ),
    "With a stray word": lambda title, year, rng: (
        f"{title} {rng.choice(['movie', 'film', 'dvd', 'original'])}"
    ),
    "With a letter missing": lambda title, year, rng: misspelt(title, rng),
    "Its longest word": lambda title, year, rng: max(title.split(), key=len),
    "A common word": lambda title, year, rng: rng.choice(["the", "love", "man", "night", "story", "2"]),
    "Two common words": lambda title, year, rng: " ".join(
        rng.sample(["love", "man", "night", "last", "day"], 2)
    ),
}
BROWSING, SCAN, TYPING = (
    "Browsing",
    "Baseline: its longest word, by a scan",
    "The search box, after four letters",
)


def build(home, data):
    if Path(home).exists():
        sys.exit(f"{home} exists. Name a new folder.")
    Path(home).mkdir(parents=True)
    Path(home, harness.MARK).write_text(os.environ.get("DATABASE_URL", ""))
    harness.open_site(home)
    from django.core.management import call_command

    from tagging.transfer.importing import import_data

    call_command("migrate", verbosity=0)
    import_data(paths=[data])
    settle()


def grow(home):
    """Nine simulated, untagged remakes of every movie, so that every text has ten times the matches."""
    harness.open_site(home)
    from django.db import connection

    from tagging.common.db import execute, large_cache
    from tagging.models import TitleKey
    from tagging.models.search import TIERS

    offsets = ", ".join(f"({1_000_000 * copy})" for copy in range(1, 10))
    copies = f"(VALUES {offsets}) AS copies CROSS JOIN"
    columns = "listed_title, title, other_titles, year, search_text"
    (index,) = TitleKey._meta.indexes
    with large_cache():
        execute(
            f"""INSERT INTO tagging_movie (id, {columns})
                SELECT column1 + id, {columns} FROM {copies} tagging_movie"""
        )
        execute(f"DROP INDEX {index.name}")
        execute(
            f"""INSERT INTO tagging_titlekey (owner_id, text, tier)
                SELECT column1 + owner_id, text, {len(TIERS) - 1} FROM {copies} tagging_titlekey"""
        )
        with connection.schema_editor() as editor:
            editor.add_index(TitleKey, index)
    settle()


def settle():
    """Do what PostgreSQL's autovacuum soon would."""
    from django.db import connection

    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")


def typed_titles(number):
    """Each way's texts, with the id of the movie that was meant."""
    from tagging.models import Movie

    rng = random.Random(0)
    known = list(Movie.objects.order_by("-num_apps", "pk").values_list("pk", "title", "year")[:KNOWN])
    movies = rng.sample(known, number)
    return {
        name: [(way(title.lower(), year, rng), pk) for pk, title, year in movies]
        for name, way in WAYS.items()
    }


class Visitor:
    """A signed-in member of the site that this process has opened."""

    def __init__(self, home):
        harness.open_site(home)
        from django.contrib.auth.models import User
        from django.db import connection
        from django.test import Client

        self.client = Client(headers={"host": harness.HOST})
        self.client.force_login(User.objects.get_or_create(username="simulated")[0])
        self.backend = connection.vendor == "postgresql" and connection.connection.get_backend_pid()

    def cpu_ms(self):
        database = int(Path(f"/proc/{self.backend}/schedstat").read_text().split()[0]) if self.backend else 0
        return (time.process_time_ns() + database) / 1e6

    def cost(self, kind, path, query):
        """CPU milliseconds, and how many movies the answer names."""
        with patch("movielens.pages.search.TitleSearch", Scan) if kind == SCAN else nullcontext():
            start = self.cpu_ms()
            response = self.client.get(path, query)
            spent = self.cpu_ms() - start
        if response.status_code != 200:
            raise RuntimeError(f"{path} {query} gave {response.status_code}")
        return spent, len(set(re.findall(r"/movies/\d+/", response.text)))


class Scan:
    """Titles that hold the word, the shortest first."""

    near_titles = list

    def __init__(self, typed, among):
        from django.db.models.functions import Length

        self.movies = among.filter(search_text__contains=f" {typed}").order_by(Length("title"), "-num_apps")

    def __getitem__(self, rows):
        return self.movies[rows]


def _visit(home):
    global visitor
    visitor = Visitor(home)


def _cost(*request):
    return visitor.cost(*request)


def cost(homes, number):
    """Each round makes every kind of request on every site once, in a new order."""
    with ExitStack() as stack:
        # Django opens one site in a process.
        sites = {
            home: stack.enter_context(ProcessPoolExecutor(1, initializer=_visit, initargs=[home]))
            for home in homes
        }
        typed = sites[homes[0]].submit(typed_titles, number + WARM_UP).result()
        print(sites[homes[0]].submit(harness.describe).result(), "\n")
        times = defaultdict(list)
        for turn in range(number + WARM_UP):
            requests = [(BROWSING, "/movies/", {"page": 1 + turn % 50})]
            requests += [(kind, "/movies/", {"q": texts[turn][0]}) for kind, texts in typed.items()]
            requests += [(SCAN, "/movies/", {"q": typed["Its longest word"][turn][0]})]
            requests += [(TYPING, "/movies/complete/", {"q": typed["The whole title"][turn][0][:4]})]
            visits = [(home, request) for home in homes for request in requests]
            for home, request in random.sample(visits, len(visits)):
                times[request[0], home].append(sites[home].submit(_cost, *request).result())
    medians = {key: [*map(median, zip(*each[WARM_UP:], strict=True))] for key, each in times.items()}

    def cell(kind, home):
        ms, movies = medians[kind, home]
        return f"{ms:.1f}: {ms / medians[BROWSING, home][0]:.2f} ({movies:.0f})"

    rows = [[kind, *(cell(kind, home) for home in homes)] for kind in (BROWSING, *WAYS, TYPING, SCAN)]
    harness.print_table(["CPU ms: against browsing (movies listed)", *homes], rows)


def found(home, number, show_misses):
    """How often the movie that was meant comes first, is on the first page, or is at least offered."""
    harness.open_site(home)
    from tagging.search.titles import TitleSearch

    rows = []
    for kind, texts in typed_titles(number).items():
        if "common" in kind:
            continue
        outcomes = []
        for text, meant in texts:
            search = TitleSearch(text)
            page, near = ([movie.pk for movie in movies] for movies in (search[:20], search.near_titles()))
            outcomes.append((meant in page[:1], meant in page, meant in page + near))
            if show_misses and meant not in page[:3] + near and kind != "Its longest word":
                print(f"{kind}: {text} gives {[str(movie) for movie in search[:2]]}")
        rows.append([kind, *(f"{sum(each) / number:.3f}" for each in zip(*outcomes, strict=True))])
    harness.print_table(["Typed", "First", "On the first page", "Or offered as near"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["build", "grow", "cost", "found"])
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--titles", type=int, default=100, help="how many are typed in each way")
    parser.add_argument("--misses", action="store_true", help="list those that were not found")
    options = parser.parse_args()
    if options.task == "build":
        build(*options.paths)
    elif options.task == "grow":
        grow(*options.paths)
    elif options.task == "cost":
        cost(options.paths, options.titles)
    else:
        found(options.paths[0], options.titles, options.misses)


if __name__ == "__main__":
    main()
