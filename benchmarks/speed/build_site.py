"""Build a site for the other benchmarks, with a simulated study running and trained models.

    python -m benchmarks.speed.build_site HOME                  # simulated, MovieLens 32M in size
    python -m benchmarks.speed.build_site HOME --data FOLDERS   # real movies, tags and synopses

HOME is a new folder. The site is on SQLite, or on the empty PostgreSQL database that DATABASE_URL names.
"""

import argparse
import os
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks import harness


def build(data, seed):
    from django.core.management import call_command
    from django.db import connection

    from benchmarks.speed import generated
    from experiments import results
    from experiments.models import CreditedThumb, Exposure
    from tagging.common import jobs
    from tagging.common.site import update_site
    from tagging.models import Application, Member, Movie, MovieTag, Site, Synopsis, Tag, Thumb
    from tagging.serving import refresh
    from tagging.suggestions import suggesting
    from tagging.tags import counters
    from tagging.training import services as training
    from tagging.transfer.importing import import_data

    def analyse():
        """What PostgreSQL's autovacuum would do within minutes."""
        if connection.vendor == "postgresql":
            connection.cursor().execute("VACUUM ANALYZE")

    call_command("migrate", verbosity=0)
    if Movie.objects.exists():
        sys.exit("DATABASE_URL must name an empty database.")
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA cache_size = -1000000")
    rng = np.random.default_rng(seed)
    steps = {
        "movies and tags": lambda: import_data(paths=data) if data else generated.add_catalogue_and_tags(rng),
        "marked as simulated": lambda: update_site(kind=Site.Kind.SIMULATED, loaded=True),
        "study": lambda: (generated.add_study(rng), analyse()),
        "counters": counters.rebuild_counters,
        "synopses": lambda: data or generated.add_synopses(rng),
        "training": lambda: training.train_now(options=training.Options()),
        "features": refresh.refresh_features,
        "suggestions": lambda: jobs.run_job(suggesting.JOB, suggesting.train_suggester),
        "report": lambda: (results.log_precision(), results.update_reports(), analyse()),
    }
    for name, step in steps.items():
        start, cpu = time.perf_counter(), time.process_time()
        step()
        print(
            f"{name}: {time.perf_counter() - start:.0f} s ({time.process_time() - cpu:.0f} s of CPU)",
            flush=True,
        )
    for model in (Movie, Synopsis, Tag, Member, Application, MovieTag, Thumb, Exposure, CreditedThumb):
        print(f"{model.objects.count():>10,} {model._meta.verbose_name_plural}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--data", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.home.exists():
        sys.exit(f"{options.home} exists. Name a new folder.")
    options.home.mkdir(mode=0o700, parents=True)
    (options.home / harness.MARK).write_text(os.environ.get("DATABASE_URL", ""))
    harness.open_site(options.home)
    build(options.data, options.seed)


if __name__ == "__main__":
    main()
