"""Whole HTTP requests of a member who has thumbed one tag on 50,000 movies, interleaved with a newcomer's.

    python benchmarks/many_thumbs.py HOME

HOME is a site that build_site.py made. The tag is its most used. The simulated thumbs are removed afterwards.
"""

import argparse
import random
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from statistics import median

import harness

WARM_UP = 3
PAGES = {
    "Movie page": "/movies/{movie}/",
    "Search by the tag": "/tags/{tag}/",
    "Search, the 20 most tagged": "/movies/",
}


@contextmanager
def thumbed_widely(member, tag, thumbs):
    from tagging import clock
    from tagging.models import Movie, MovieTag, Tag, Thumb
    from tagging.tags.counters import recount
    from tagging.tags.thumb_counts import recount_thumbs
    from tagging.tags.thumbs import add_thumbs

    movies = list(Movie.objects.order_by("-num_apps", "pk").values_list("pk", flat=True)[:thumbs])
    pairs = (MovieTag(movie_id=pk, tag=tag) for pk in movies)
    MovieTag.objects.bulk_create(pairs, batch_size=2_000, ignore_conflicts=True)
    values = random.choices([Thumb.UP, Thumb.DOWN], k=thumbs)
    add_thumbs(
        Thumb(member=member, movie_id=movie, tag=tag, value=value, set_at=clock.now())
        for movie, value in zip(movies, values, strict=True)
    )
    # As the refresh would, or the tag would join every member's shortlists.
    tag.pairs.update(unseen_changes=0)
    try:
        yield
    finally:
        member.thumbs.all().delete()
        recount_thumbs([tag.pk], [member.pk])
        recount(Tag.objects.filter(pk=tag.pk))
        recount(tag.pairs.all())
        tag.pairs.filter(num_apps=0, thumbs=0).delete()


def measure(browser, sessions, tag, movies):
    """Milliseconds by kind of request and session. Each thumb is a change, and follows its movie's page."""
    times = defaultdict(list)
    for movie in movies:
        for session in random.sample(sessions, len(sessions)):
            browser.session = session
            for kind, path in PAGES.items():
                times[kind, session].append(browser.get(path.format(movie=movie, tag=tag.pk))[0])
            send = partial(browser.post, f"/movies/{movie}/tags/")
            send(act=f"clear:{tag.pk}")
            times["Thumb", session].append(send(act=f"up:{tag.pk}")[0])
    return {key: median(each[WARM_UP:]) for key, each in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--thumbs", type=int, default=50_000)
    parser.add_argument("--requests", type=int, default=50, help="of each kind, by each member")
    parser.add_argument("--port", type=int, default=8120)
    options = parser.parse_args()
    harness.open_site(options.home)
    from tagging.models import Member, MovieTag, Tag
    from tagging.serving.tag_lists import TAGS_ON_A_MOVIE_PAGE

    tag = Tag.objects.order_by("-num_items", "pk").first()
    # On these the movie's page shows the tag, so a thumb is credited to an arm.
    showing = MovieTag.objects.visible().filter(tag=tag, movie__num_apps__lte=TAGS_ON_A_MOVIE_PAGE)
    movies = showing.order_by("-movie__num_apps", "movie").values_list("movie", flat=True)
    busy, newcomer = Member.objects.create(), Member.objects.create()
    sessions = [harness.sign_in(member) for member in (newcomer, busy)]
    with thumbed_widely(busy, tag, options.thumbs), harness.served(options.home, options.port):
        times = measure(harness.Browser(options.port), sessions, tag, movies[: options.requests + WARM_UP])
    print(f"{options.home}: {harness.describe()}\n")
    rows = []
    for kind in ("Thumb", *PAGES):
        usual, slow = (times[kind, session] for session in sessions)
        rows.append([kind, f"{usual:.1f}", f"{slow:.1f}", f"{slow / usual:.2f}"])
    harness.print_table(["Request", "A newcomer, ms", f"After {options.thumbs:,} thumbs, ms", "Ratio"], rows)


if __name__ == "__main__":
    main()
