"""How often a search page's top three differ from those of exact scoring, for every ranker.

    python benchmarks/shortlists.py HOME

It compares just after a refresh, and again after simulated members have thumbed, tagged and searched with no
refresh in between. HOME is a site that build_site.py made, so its learned rankers are trained.
"""

import argparse
import random

import harness


def compare(rng, pages):
    """By ranker: lists compared, and lists whose tags or order differ. Only movies with shortlists count."""
    from tagging.models import Member, Movie, Shortlist, Thumb
    from tagging.ranking import RANKERS
    from tagging.selectors.tag_lists import rank_tags

    movies = list(Movie.objects.filter(pk__in=Shortlist.objects.values("movie")).order_by("pk"))
    # Members in proportion to their thumbs, since it is those that reorder a list.
    raters = list(Thumb.objects.order_by("pk").values_list("member", flat=True))
    counts = {ranker: [0, 0] for ranker in RANKERS}
    for ranker in list(RANKERS) * pages:
        page = rng.sample(movies, min(20, len(movies)))
        asked = {"movies": page, "viewer": Member.objects.get(pk=rng.choice(raters)), "limit": 3}
        asked["rankers"] = {movie.pk: ranker for movie in page}
        for short, exact in zip(rank_tags(**asked), rank_tags(**asked, exact=True), strict=True):
            counts[ranker][0] += 1
            counts[ranker][1] += short.tags != exact.tags
    return counts


def act(rng, events):
    """Of ten events, six are thumbs on a tag that a page shows, three are new tags, and one is a search."""
    from tagging.models import Member, Movie, Tag
    from tagging.selectors.tag_lists import rank_tags
    from tagging.services.applications import apply_tag
    from tagging.services.searches import record_search
    from tagging.services.thumbs import store_thumb

    members = list(Member.objects.order_by("pk"))
    movies, tags = (list(model.objects.filter(num_apps__gt=0).order_by("pk")) for model in (Movie, Tag))
    drawn = (rng.choices(rows, [row.num_apps for row in rows], k=events) for rows in (movies, tags))
    for number, (movie, tag) in enumerate(zip(*drawn, strict=True)):
        member = rng.choice(members)
        if number % 10 < 6:
            (shown,) = rank_tags(movies=[movie], viewer=member, limit=rng.choice([3, 30]))
            thumbed = Tag(pk=rng.choice(shown.tags).id)
            store_thumb(member=member, movie=movie, tag=thumbed, value=rng.choice([1, -1]))
        elif number % 10 < 9:
            apply_tag(member=member, movie=movie, name=tag.name)
        else:
            record_search(member=member, tag=tag)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--pages", type=int, default=25, help="of twenty lists, for each ranker")
    parser.add_argument("--events", type=int, default=1_000)
    options = parser.parse_args()
    harness.open_site(options.home)
    from tagging.selectors.site import live_models
    from tagging.services.refresh import refresh_if_stale

    refresh_if_stale()
    print("Trained:", ", ".join(name for name, model in live_models().items() if model.trained), "\n")
    rng = random.Random(0)
    fresh = compare(rng, options.pages)
    act(rng, options.events)
    stale = compare(rng, options.pages)
    rows = [[ranker, *fresh[ranker], stale[ranker][1]] for ranker in fresh]
    rows.append(["all", *map(sum, list(zip(*rows, strict=True))[1:])])
    harness.print_table(
        ["Ranker", "Lists", "Differ when fresh", f"Differ after {options.events:,} events"], rows
    )


if __name__ == "__main__":
    main()
