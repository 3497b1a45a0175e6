"""Suspending a member with 10,000 tags, undoing that, and deleting their account, while another thumbs.

    python benchmarks/leaving.py HOME

It runs gunicorn and a Celery worker. The member is simulated: their tags and thumbs are drawn from the
site's applications, so most are on much-used tags and movies. The baseline removes a sample row by row.
"""

import argparse
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from statistics import median
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import harness
from visits import draw_visits

PASSWORD = CSRF = "b" * 32
PAUSE = 0.05  # between the other member's thumbs
SAMPLE = 300
TIMEOUT = 600


def make_member(tags, rng):
    """With a thumb and a search for every ten tags."""
    from django.contrib.auth.models import User
    from django.db import transaction
    from django.db.models import Exists, Max, OuterRef

    from tagging import clock
    from tagging.models import Application, MovieTag, TagSearch, Thumb
    from tagging.site.members import member_of
    from tagging.tags.counters import recount_tags

    member = member_of(User.objects.create_user(f"simulated-leaver-{time.time_ns()}", password=PASSWORD))
    last, now, pairs = Application.objects.aggregate(last=Max("pk"))["last"], clock.now(), {}
    while len(pairs) < tags:
        drawn = Application.objects.filter(pk__in=[rng.randint(1, last) for _ in range(2_000)])
        pairs |= {(row.movie_id, row.tag_id): row.spelling for row in drawn}
    about = [{"member": member, "movie_id": movie, "tag_id": tag} for movie, tag in pairs][:tags]
    events = {
        Application: [
            Application(**each, spelling=spelling, origin="typed", created_at=now)
            for each, spelling in zip(about, pairs.values(), strict=False)
        ],
        Thumb: [Thumb(**each, value=rng.choice([1, -1]), set_at=now) for each in about[::10]],
        TagSearch: [TagSearch(member=member, tag_id=each["tag_id"], created_at=now) for each in about[::10]],
    }
    with transaction.atomic():
        for model, rows in events.items():
            model.objects.bulk_create(rows, 2_000)
        theirs = member.applications.filter(movie=OuterRef("movie"), tag=OuterRef("tag"))
        movie_tags = list(MovieTag.objects.filter(Exists(theirs)).values_list("pk", flat=True))
        recount_tags(
            {each["tag_id"] for each in about}, MovieTag.objects.filter(pk__in=movie_tags), [member.pk]
        )
    return member


def make_moderator():
    from django.contrib.auth.models import Group, User

    from tagging.common.access import MODERATORS
    from tagging.site.members import member_of

    user = User.objects.get_or_create(username="simulated-moderator", is_staff=True)[0]
    user.groups.add(Group.objects.get(name=MODERATORS))
    return member_of(user)


def remove_row_by_row(member):
    from tagging.models import Thumb
    from tagging.tags.services import remove_tag, store_thumb

    for thumb in member.thumbs.select_related("movie", "tag"):
        store_thumb(member=member, movie=thumb.movie, tag=thumb.tag, value=Thumb.NONE)
    for application in member.applications.select_related("movie", "tag"):
        remove_tag(member=member, movie=application.movie, tag=application.tag)


def press(port, session, path, **fields):
    """Send a form, and load the page that it leads to."""
    headers = {"Cookie": f"sessionid={session}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
    request = Request(f"http://{harness.HOST}:{port}{path}", urlencode(fields).encode(), headers)
    build_opener(ProxyHandler({})).open(request, timeout=TIMEOUT).read()


def timed(action):
    """The seconds until it has answered, and until no sweep is left."""
    from movielens.accounts.sweeps import sweeps_wait

    start = time.perf_counter()
    action()
    answered = time.perf_counter() - start
    while sweeps_wait():
        if time.perf_counter() - start > TIMEOUT:
            sys.exit("The worker has not finished.")
        time.sleep(0.05)
    return answered, time.perf_counter() - start


def measure(name, action, member, browser, thumbs, times=1):
    """A request that fails ends the benchmark. `times` scales a sample up."""
    waits = []
    with ThreadPoolExecutor(1) as apart:
        acting = apart.submit(timed, action)
        while not acting.done():
            waits.append(next(thumbs).send(browser)[0])
            time.sleep(PAUSE)
    seconds = (f"{times * each:.1f}" for each in acting.result())
    left = f"{member.applications.count():,}"
    return [name, *seconds, left, len(waits), f"{median(waits):.0f}", f"{max(waits):,.0f}"]


@contextmanager
def worker():
    """As `taglens up` runs it. It is ready once it has done a sweep that has nothing to move."""
    from movielens.accounts.sweeps import finish_sweeps
    from tagging.moderation.sweeps import ask_for_sweep

    options = ["--concurrency=2", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    command = [sys.executable, "-m", "celery", "--quiet", "--app=movielens", "worker", *options]
    with subprocess.Popen(command, cwd=harness.HERE.parent) as process:
        try:
            ask_for_sweep(member_id=make_moderator().pk)
            timed(finish_sweeps.delay)
            yield
        finally:
            process.terminate()


def measure_all(options):
    rng = random.Random(time.time_ns())
    member, sample = make_member(options.tags, rng), make_member(SAMPLE, rng)
    thumbs, browser = cycle(draw_visits(400, seed=time.time_ns())["Thumb"]), harness.Browser(options.port)
    as_moderator = partial(press, options.port, harness.sign_in(make_moderator()))
    as_member = partial(press, options.port, harness.sign_in(member))
    run = partial(measure, member=member, browser=browser, thumbs=thumbs)

    for _ in range(20):
        next(thumbs).send(browser)
    yield run("Nothing, for 3 s", partial(time.sleep, 3))
    yield run("Suspend", partial(as_moderator, f"/moderation/members/{member.pk}/", reason="Simulated"))
    yield run("Undo", partial(as_moderator, f"/moderation/suspensions/{member.suspensions.get().pk}/undo/"))
    yield run(
        "Delete, with tags", partial(as_member, "/me/delete/", contributions="remove", password=PASSWORD)
    )
    baseline = f"Baseline: row by row, scaled up from {SAMPLE} tags"
    yield run(baseline, partial(remove_row_by_row, sample), member=sample, times=options.tags / SAMPLE)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--tags", type=int, default=10_000)
    parser.add_argument("--check", action="store_true", help="compare all counters with events afterwards")
    parser.add_argument("--port", type=int, default=8120)
    options = parser.parse_args()
    harness.open_site(options.home)
    from tagging.tags.counters import find_differences

    print(harness.describe(), "\n")
    with harness.served(options.home, options.port), worker():
        header = ["Action", "Seconds until the page answers", "Seconds until done", "Tags left"]
        header += ["Thumbs by another member", "Their median ms", "Their slowest ms"]
        harness.print_table(header, measure_all(options))
    if options.check:
        print(f"Counters that differ from their events: {sum(1 for _ in find_differences())}")


if __name__ == "__main__":
    main()
