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
    from tagging.serving.tag_lists import rank_tags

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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--pages", type=int, default=25, help="of twenty lists, for each ranker")
    parser.add_argument("--events", type=int, default=1_000)
    options = parser.parse_args()
    harness.open_site(options.home)
    from traffic import Traffic

    from tagging.serving.refresh import refresh_features
    from tagging.site.selectors import live_models

    refresh_features()
    print("Trained:", ", ".join(name for name, model in live_models().items() if model.trained), "\n")
    rng = random.Random(0)
    fresh = compare(rng, options.pages)
    tenth = options.events // 10
    Traffic(rng).act(thumbs=6 * tenth, applications=3 * tenth, searches=tenth)
    stale = compare(rng, options.pages)
    rows = [[ranker, *fresh[ranker], stale[ranker][1]] for ranker in fresh]
    rows.append(["all", *map(sum, list(zip(*rows, strict=True))[1:])])
    harness.print_table(
        ["Ranker", "Lists", "Differ when fresh", f"Differ after {options.events:,} events"], rows
    )


if __name__ == "__main__":
    main()
