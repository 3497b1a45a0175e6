"""What a site with no labels and no thumbs shows: precision, repeats and filing labels, beside a baseline.

python -m benchmarks.first_day [--another-edition], on the site in TAGLENS_HOME, which it only reads.

The site's ratings only judge. As `concise` learned its starter weights from them, they are learned again
without each fold of movies, unless --another-edition says that they came from other applications.
Repeats and filing labels are counted twice: by the rules of `concise`, and by cruder ones.
"""

import argparse
import os
import re
from collections import Counter, defaultdict
from itertools import combinations

import django
import numpy as np

from benchmarks.concise_weights import unlearned
from benchmarks.harness import print_table
from tagging.ranking import RANKERS, Community
from tagging.ranking.choosing.choice import FIRST_TAGS
from tagging.ranking.evaluation.folds import Folds
from tagging.ranking.evaluation.intervals import Jackknife
from tagging.ranking.evaluation.run import BASELINE
from tagging.ranking.evaluation.survey import ordered_survey
from tagging.ranking.evaluation.whole_lists import MostTagged
from tagging.ranking.events.records import Records
from tagging.ranking.ties import by_group

NAMES = (BASELINE, "extended", "concise")
MIN_TAGS, SHUFFLES = 4, 5


def precision(community: Community, ratings: Records, *, another_edition: bool = False) -> dict[str, tuple]:
    """For each ranker, its item-top-3 with raters pooled, and the interval of its gain over the baseline."""
    labels = ordered_survey(community, ratings).labels
    folds = Folds(labels, community.priors, "movie", MIN_TAGS, range(SHUFFLES), community)
    predicted = {name: folds.predict(RANKERS[name], _starter(community, name)) for name in NAMES}
    if not another_edition:
        predicted["concise"] = folds.predict(unlearned())
    measured = {name: Jackknife(folds).measure(each) for name, each in predicted.items()}
    return {
        name: (each.values[0], (each - measured[BASELINE]).intervals()["item_top_n"])
        for name, each in measured.items()
    }


def first_tags(community: Community, name: str) -> dict[int, list[str]]:
    """Each tagged movie's first three, as a visitor sees them."""
    ranker, evidence = RANKERS[name], community.candidates()
    scores = ranker.score(evidence, community.priors, _starter(community, name))
    return {
        community.items[item]: evidence.tag_text[ranker.choose(evidence, rows, FIRST_TAGS).shown].tolist()
        for item, rows in by_group(community.counts.applied.left, scores, evidence.noise).items()
    }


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
        "A repeat": most_tagged.repeating(RANKERS[name], _starter(community, name)),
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


def _starter(community: Community, name: str):
    return community.starter(name) if RANKERS[name].learned else None


def main(another_edition: bool) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "movielens.settings")
    django.setup()
    from tagging.serving.records import read_community, read_ratings

    community = read_community()
    found = precision(community, read_ratings(), another_edition=another_edition)
    print_table(
        ["Ranker", "item-top-3", f"Gain over {BASELINE} (95% interval)"],
        (
            [name, f"{value:.3f}", f"{gain.value:+.3f} ({gain.low:+.3f} to {gain.high:+.3f})"]
            for name, (value, gain) in found.items()
        ),
    )
    faults = {name: list_faults(community, name) for name in NAMES}
    print_table(
        ["Ranker", *faults[BASELINE]],
        ([name, *(f"{share:.1%}" for share in shares.values())] for name, shares in faults.items()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--another-edition", action="store_true", help="score the starter weights as they are"
    )
    main(parser.parse_args().another_edition)
