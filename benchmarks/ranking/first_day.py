"""What a site with no labels and no thumbs shows, beside the most applied tags.

python -m benchmarks.ranking.first_day DATA

Near-duplicates and filing labels are counted twice: by the rules of `concise`, and by cruder ones.
"""

import re
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np

from benchmarks.harness import print_table
from benchmarks.ranking.data import Data, parser
from benchmarks.ranking.judging import first_tags, held_out_models, measure, starter_of
from tagging.ranking import RANKERS, Community
from tagging.ranking.evaluation.run import BASELINE
from tagging.ranking.evaluation.whole_lists import MostTagged

NAMES = (BASELINE, "extended", "concise")


def precision(data: Data, ratings, models) -> list[str]:
    """Each ranker's item-top-3, and the interval of the last one's gain over the first."""
    measured = [measure(data.community, ratings, name, models) for name in NAMES]
    gain = (measured[-1] - measured[0]).intervals()["item_top_n"]
    return [
        *(f"{each.values[0]:.3f}" for each in measured),
        f"{gain.value:+.3f} ({gain.low:+.3f} to {gain.high:+.3f})",
    ]


def crudely_the_same(one: str, other: str) -> bool:
    """Equal without punctuation, spaces or a plural, or one's words all within the other's."""
    a, b = ([word.removesuffix("s") for word in re.findall(r"\w+", tag)] for tag in (one, other))
    return "".join(a) == "".join(b) or set(a) <= set(b) or set(b) <= set(a)


def crude_filing_labels(community: Community) -> set[str]:
    """One member made over 75% of 25 or more uses. That also catches a keen member's keywords."""
    uses, applications = defaultdict(Counter), community.applications
    for tag, user in zip(applications.tag.tolist(), applications.user.tolist(), strict=True):
        uses[community.keys[tag]][user] += 1
    return {tag for tag, by in uses.items() if by.total() >= 25 and max(by.values()) > 0.75 * by.total()}


def list_faults(community: Community, name: str) -> dict[str, float]:
    first, most_tagged, evidence = first_tags(community, name), MostTagged(community), community.candidates()
    filing, crude = set(evidence.tag_text[evidence.filing > 0]), crude_filing_labels(community)
    described = {
        movie
        for movie, tag in zip(evidence.movie_id, evidence.tag_text, strict=True)
        if tag not in filing | crude
    }
    return {
        "A repeat": most_tagged.repeating(RANKERS[name], starter_of(community, name)),
        "By the crude rule": np.mean(
            [
                any(crudely_the_same(*two) for two in combinations(first[movie], 2))
                for movie in most_tagged.movies
            ]
        ),
        "A filing label": np.mean([not filing.isdisjoint(tags) for tags in first.values()]),
        "One member's habit": np.mean([not crude.isdisjoint(tags) for tags in first.values()]),
        "Shows a descriptive tag": np.mean([bool(set(first[movie]) - filing - crude) for movie in described]),
    }


def main() -> None:
    folder = parser(__doc__).parse_args().data
    films = Data(folder, "ml-latest-part")
    models = held_out_models(films)
    rows = [
        ["Films worth showing (model-labelled)", *precision(films, films.worth, models)],
        ["Films true (people)", *precision(films, films.truth, models)],
    ]
    if (folder / "ml-latest-small").exists():
        small = Data(folder, "ml-latest-small")
        rows.append(["ml-latest-small true (people)", *precision(small, small.truth, models)])
    if (folder / "lastfm").exists():
        music = Data(folder, "lastfm")
        rows.append(["Last.fm worth showing (model-labelled)", *precision(music, music.worth, None)])
    print_table(["Top three", *NAMES, "Gain of concise (95% interval)"], rows)
    faults = {name: list_faults(films.community, name) for name in NAMES}
    print_table(
        ["Ranker", *faults[BASELINE]],
        ([name, *(f"{share:.1%}" for share in shares.values())] for name, shares in faults.items()),
    )


if __name__ == "__main__":
    main()
