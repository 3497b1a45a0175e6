"""Learns the starter weights of `concise`, and prints them beside those in tagging/ranking/rankers.py.

python -m benchmarks.concise_weights, on the site in TAGLENS_HOME, which it only reads.
"""

import os
from dataclasses import replace

import django

from benchmarks.harness import print_table
from tagging.ranking import RANKERS, Community, LearnedRanker
from tagging.ranking.evaluation.survey import ordered_survey
from tagging.ranking.events.records import Records
from tagging.ranking.features import FEATURES
from tagging.ranking.learning.fitting import fit
from tagging.ranking.rankers import learned_ranker


def unlearned() -> LearnedRanker:
    """`concise` before it has seen any label: its learned weights are replaced by `extended`'s guesses."""
    concise, guesses = learned_ranker("concise"), RANKERS["extended"].weights()
    starter = tuple((name, guesses.get(name, weight)) for name, weight in concise.starter)
    return replace(concise, name="concise-unlearned", starter=starter)


def learn_weights(community: Community, ratings: Records) -> dict[str, float]:
    """Of the features that are not made from thumbs, each z-scored over the site's tags."""
    ranker, labels = unlearned(), ordered_survey(community, ratings).labels
    model = fit(ranker, labels, community.priors, start=community.starter(ranker))
    if model is None:
        raise SystemExit(
            "The site has too few ratings to learn from. docs/measurements.md says how to get them."
        )
    weights = ranker.weights(model).items()
    return {name: round(weight, 2) for name, weight in weights if FEATURES[name].source != "thumbs"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "movielens.settings")
    django.setup()
    from tagging.serving.records import read_community, read_ratings

    learned, shipped = learn_weights(read_community(), read_ratings()), RANKERS["concise"].weights()
    print_table(
        ["Feature", "Learned here", "Starter weight"], ([n, w, shipped[n]] for n, w in learned.items())
    )


if __name__ == "__main__":
    main()
