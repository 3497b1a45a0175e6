"""An import, counters included, against a bare bulk_create of the same rows.

    python benchmarks/importing.py PATH/TO/ml-latest-part
    python benchmarks/importing.py --generate 2000000      # simulated, shaped like MovieLens 32M

It runs on SQLite in a temporary home, or on the empty PostgreSQL database that DATABASE_URL names.
"""

import argparse
import csv
import os
import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import django
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

LOCAL = ("", "127.0.0.1", "localhost")


def generate(folder, applications):
    rng = np.random.default_rng(0)

    def skewed(number, power):
        weights = 1 / np.arange(10, number + 10) ** power
        return rng.choice(number, applications, p=weights / weights.sum()) + 1

    movies = applications // 23
    users = np.sort(skewed(applications // 125, 1.0))
    rows = zip(users, skewed(movies, 0.9), skewed(applications // 14, 1.0), strict=True)
    with (folder / "movies.csv").open("w") as file:
        file.write("movieId,title,genres\n")
        file.writelines(f"{n},Film {n} ({1950 + n % 70}),Drama|Comedy\n" for n in range(1, movies + 1))
    with (folder / "tags.csv").open("w") as file:
        file.write("userId,movieId,tag,timestamp\n")
        file.writelines(f"{u},{m},tag {t},{1_200_000_000 + n}\n" for n, (u, m, t) in enumerate(rows))
    return folder


def clocks():
    """Wall and CPU seconds. CPU includes that of a PostgreSQL server on this Linux machine."""
    from django.db import connection

    cpu = time.process_time()
    if connection.vendor == "postgresql" and connection.settings_dict["HOST"] in LOCAL:
        stat = Path(f"/proc/{connection.connection.get_backend_pid()}/stat")
        if stat.exists():
            cpu += sum(map(int, stat.read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")
    return np.array([time.perf_counter(), cpu])


@contextmanager
def timed(times, name):
    start = clocks()
    yield
    times[name] = times.get(name, 0) + clocks() - start


def peak_gb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def bare_bulk_create(times):
    """Store the imported rows again. Parsing, tag keys and counters cost the baseline nothing."""
    from django.core.management import call_command

    from tagging.models import Application, Genre, Member, Movie, Tag

    models = (Genre, Movie, Movie.genres.through, Member, Tag, Application)
    tables = {model: list(model.objects.order_by("pk").values_list()) for model in models}
    call_command("flush", interactive=False)
    for model, rows in tables.items():
        for start in range(0, len(rows), 50_000):
            with timed(times, "bulk_create"):
                model.objects.bulk_create([model(*row) for row in rows[start : start + 50_000]], 5_000)


def measure(folder):
    from django.core.management import call_command
    from django.db import connection

    from tagging.models import Movie
    from tagging.serving import refresh
    from tagging.training import services as training
    from tagging.transfer.importing import import_data

    call_command("migrate", verbosity=0)
    if Movie.objects.exists():
        sys.exit("DATABASE_URL must name an empty database: the benchmark empties it.")
    times = {}
    with (
        patch.object(refresh, "refresh_features"),
        patch.object(training, "rescale_starters"),
        timed(times, "import and counters"),
    ):
        report = import_data(paths=[folder])
    print(f"{connection.vendor}: {report.movies:,} movies, {report.applications:,} applications")
    print(f"peak memory after import and counters: {peak_gb():.2f} GB", flush=True)
    with timed(times, "features"):
        refresh.refresh_features()
        training.rescale_starters()
    print(f"peak memory after features: {peak_gb():.2f} GB", flush=True)
    bare_bulk_create(times)
    call_command("flush", interactive=False)
    table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    table.writerow(["step", "wall s", "CPU s", "wall ratio", "CPU ratio"])
    for name, seconds in times.items():
        table.writerow([name, *seconds.round(1), *(seconds / times["bulk_create"]).round(2)])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("folder", nargs="?", type=Path)
    data.add_argument("--generate", type=int, metavar="APPLICATIONS")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"TAGLENS_HOME": f"{scratch}/home", "DJANGO_SETTINGS_MODULE": "movielens.settings"}
        django.setup()
        data_folder = Path(scratch, "data")
        data_folder.mkdir()
        measure(options.folder or generate(data_folder, options.generate))


if __name__ == "__main__":
    main()
