"""The two-minute refresh against the nightly full pass: its time, and how often their top threes agree.

    python benchmarks/refresh.py HOME

A round is 100 thumbs, 20 applications and 20 searches by simulated members, and then the refresh. Lists are
compared after one round, and after a day of them with no full pass. CPU seconds leave out PostgreSQL's own.
"""

import argparse
import random
import time
from statistics import median

import harness

ROUND = {"thumbs": 100, "applications": 20, "searches": 20}
# The large site's study has a million thumbs in 60 days.
ROUNDS_A_DAY = 167
LISTS = 300


def timed(work):
    start, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - start, time.process_time() - cpu


def top_threes(movies):
    """By ranker and movie, as a visitor's search page shows them."""
    from tagging.ranking import RANKERS
    from tagging.serving.tag_lists import rank_tags

    movies, lists = list(movies), {}
    for ranker in RANKERS:
        rankers = {movie.pk: ranker for movie in movies}
        for shown in rank_tags(movies=movies, viewer=None, limit=3, rankers=rankers):
            lists[ranker, shown.movie] = [tag.id for tag in shown.tags]
    return lists


def compare_with_a_full_pass(samples, times):
    """Print the share of lists with the same tags in the same order, and in brackets in any order."""
    from tagging.ranking import RANKERS
    from tagging.serving.refresh import refresh_features

    movies = set().union(*samples.values())
    followed = top_threes(movies)
    times["Full pass"].append(timed(refresh_features))
    full = top_threes(movies)

    def agreement(rankers, sample):
        lists = [(followed[ranker, movie], full[ranker, movie]) for ranker in rankers for movie in sample]
        ordered, unordered = (sum(form(a) == form(b) for a, b in lists) / len(lists) for form in (list, set))
        return f"{ordered:.1%} ({unordered:.1%})"

    groups = {ranker: [ranker] for ranker in RANKERS} | {"all": RANKERS}
    harness.print_table(
        ["Ranker", *(f"{len(sample)} {name}" for name, sample in samples.items())],
        ([name, *(agreement(group, each) for each in samples.values())] for name, group in groups.items()),
    )


def moderate():
    """Each act, named once it is made. They are on the most used tags, which cost the most."""
    from tagging.models import Tag
    from tagging.moderation.corrections import mark_filing_label
    from tagging.moderation.merging import merge_tags
    from tagging.moderation.renaming import rename_tag

    first = Tag.objects.latest("num_items")
    mark_filing_label(tag=first, is_one=not first.filing, actor=None)
    yield "After a mark"
    rename_tag(tag=first, name=f"{first.name[:40]} {time.time_ns()}", actor=None)
    yield f"After renaming a tag of {first.num_items:,} movies"
    lesser = Tag.objects.filter(num_items__lte=50).exclude(pk=first.pk).latest("num_items")
    merge_tags(source=lesser, target=first, actor=None)
    yield f"After merging one of {lesser.num_items} into it"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--rounds", type=int, default=ROUNDS_A_DAY, help="in the day; 0 leaves it out")
    parser.add_argument("--as-large", action="store_true", help="follow changes on a small site too")
    parser.add_argument("--times-only", action="store_true", help="make no full pass, and compare no lists")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    harness.open_site(options.home)
    from traffic import Traffic

    from tagging.models import Movie
    from tagging.serving import refresh
    from tagging.tasks import refresh_features as tick

    print(harness.describe(), "\n")
    if options.as_large:
        refresh.SMALL_SITE = 0
    tick()
    rng = random.Random(options.seed)
    traffic, tagged = Traffic(rng), list(Movie.objects.filter(num_apps__gt=0).order_by("pk"))
    times = {"Full pass": [], "After a round": [], "After no change": [timed(tick) for _ in range(5)]}
    for rounds in filter(None, (1, options.rounds)):
        for _ in range(rounds):
            touched = traffic.act(**ROUND)
            times["After a round"].append(timed(tick))
        if options.times_only:
            continue
        print(f"Top threes that agree after {rounds} of these rounds:\n")
        samples = {
            "random movies": rng.sample(tagged, min(LISTS, len(tagged))),
            "drawn by popularity": [traffic.movie() for _ in range(LISTS)],
            "touched in the last round": touched,
        }
        compare_with_a_full_pass(samples, times)
    times |= {act: [timed(tick)] for act in moderate()}
    harness.print_table(
        ["Refresh", "Runs", "Seconds (slowest)", "CPU seconds (slowest)"],
        (
            [name, len(runs), *(f"{median(each):.3f} ({max(each):.3f})" for each in zip(*runs, strict=True))]
            for name, runs in times.items()
            if runs
        ),
    )


if __name__ == "__main__":
    main()
