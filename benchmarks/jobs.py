"""Each job's time and peak memory, while a member keeps searching and thumbing; then the study's dashboard.

    python benchmarks/jobs.py HOME

A job runs as its Celery task, in a fresh process, with a night's work waiting for it.
"""

import argparse
import html
import re
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from urllib.parse import urljoin

import harness
from visits import draw_visits

TASKS = (
    "tagging.tasks.train_models",
    "tagging.tasks.update_suggestions",
    "experiments.tasks.log_precision",
    "tagging.tasks.refresh_features",
    "tagging.tasks.refresh_all",
    "experiments.tasks.update_reports",
)
PAUSE = 0.1  # between the member's requests


def make_jobs_due():
    from django.core.cache import cache
    from django.utils import timezone

    from experiments.models import DailyPrecision
    from tagging.models import JobRun, Member, Movie
    from tagging.tags.services import apply_tag

    JobRun.objects.all().delete()
    DailyPrecision.objects.filter(through__gt=timezone.now() - timedelta(days=1)).delete()
    cache.clear()
    for movie in Movie.objects.order_by("-num_apps")[:100]:
        apply_tag(member=Member.objects.create(), movie=movie, name="new since the refresh")


def run_task(home, name):
    """Seconds, and peak gigabytes. Linux's ru_maxrss would include the parent's peak."""
    harness.open_site(home)
    from django.utils.module_loading import import_string

    start = time.perf_counter()
    import_string(name)()
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]
    return time.perf_counter() - start, int(peak) * 1024 / 1e9


def measure_job(home, name, browser, visits):
    """A request that fails ends the benchmark."""
    pages, thumbs = [], []
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:
        job = apart.submit(run_task, home, name)
        while not job.done():
            for times, kind in ((pages, "Search, one of the first 50 pages"), (thumbs, "Thumb")):
                times.append(next(visits[kind]).send(browser)[0])
                time.sleep(PAUSE)
    seconds, gigabytes = job.result()
    served = (f"{median(times):.0f} ({max(times):,.0f})" for times in (pages, thumbs))
    return [name.split(".")[-1], f"{seconds:.0f}", f"{gigabytes:.2f}", len(pages) + len(thumbs), *served]


def measure_dashboard(browser):
    from django.contrib.auth.models import Group, User

    from experiments.models import Experiment
    from tagging.common.access import RESEARCHERS
    from tagging.site.members import member_of

    user = User.objects.get_or_create(username="simulated-researcher", is_staff=True)[0]
    user.groups.add(Group.objects.get(name=RESEARCHERS))
    browser.session, path = harness.sign_in(member_of(user)), Experiment.objects.get().get_absolute_url()
    for view in range(1, 4):
        milliseconds, page = browser.get(path)
        figures = [
            urljoin(path, html.unescape(src)) for src in re.findall(r'<img src="([^"]*svg=[^"]*)', page)
        ]
        drawing = [browser.get(figure)[0] for figure in figures]
        yield [view, f"{milliseconds:,.0f}", len(figures), f"{sum(drawing):,.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--only", default="", help="the jobs whose name holds this")
    parser.add_argument("--port", type=int, default=8120)
    options = parser.parse_args()
    harness.open_site(options.home)
    print(harness.describe(), "\n")
    make_jobs_due()
    visits = {kind: cycle(drawn) for kind, drawn in draw_visits(200, seed=time.time_ns()).items()}
    with harness.served(options.home, options.port):
        browser = harness.Browser(options.port)
        next(visits["Search, the 20 most tagged"]).send(browser)
        harness.print_table(
            ["Job", "Seconds", "Peak GB", "Requests", "Page ms (slowest)", "Thumb ms (slowest)"],
            (measure_job(options.home, name, browser, visits) for name in TASKS if options.only in name),
        )
        harness.print_table(
            ["Dashboard view", "Page ms", "Figures", "Their ms in all"], measure_dashboard(browser)
        )


if __name__ == "__main__":
    main()
