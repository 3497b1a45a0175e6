"""Learns the model that `concise` and `extended` start from, and prints it beside the shipped one.

python -m benchmarks.ranking.starter DATA [--write]

The text prior learns from the shipped value labels. The SVM learns from those too and, more lightly, from the
Tag Genome's ratings, without which it prefers a well-worded tag to a true one.
"""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import print_table
from benchmarks.ranking.data import Data, parser
from tagging.ranking import PAPER, RANKERS, LinearModel
from tagging.ranking.evaluation.folds import ordered_labels
from tagging.ranking.learning.fitting import prepare_fit
from tagging.ranking.learning.svm import Problem, calibrate
from tagging.ranking.learning.words import learn_text_prior
from tagging.ranking.text_prior import FILM_PRIOR

GENOME_WEIGHT = 0.25  # of all its ratings together, where the value labels have 1
C = 0.01


def learn(data: Data, without: Collection[str] = ()) -> LinearModel:
    """The model that the labels teach, leaving out those of some movies."""
    ranker, start = RANKERS["extended"], data.community.starter("extended")
    worth, truth = (
        ordered_labels(data.community, [each for each in ratings if each.item not in without])
        for ratings in (data.worth, data.truth)
    )
    text_prior, worth = learn_text_prior(worth, None)
    truth = replace(
        truth, evidence=replace(truth.evidence, wording=text_prior.predict(truth.evidence.tag_text))
    )
    (_, z, first), (*_, second) = (prepare_fit(ranker, each, PAPER, 0, start) for each in (worth, truth))
    lighter = second.weight * GENOME_WEIGHT * first.weight.sum() / second.weight.sum()
    weights = Problem(
        np.r_[first.margins, second.margins],
        np.r_[first.weight, lighter],
        np.r_[first.fold, second.fold],
        first.never_negative,
        first.free,
    ).solve(C)
    slope, intercept = calibrate(z @ weights, worth.valuable)
    return replace(start, weights=tuple(slope * weights), calibration=(1.0, intercept), text_prior=text_prior)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--write", action="store_true", help="replace the shipped text prior")
    arguments = options.parse_args()
    data = Data(arguments.data, "ml-latest-part")
    learned, shipped = learn(data), data.community.starter("extended")
    rows = zip(learned.features, learned.weights, shipped.weights, strict=True)
    rows = [*rows, ("intercept", learned.calibration[1], shipped.calibration[1])]
    print_table(
        ["Feature", "Learned", "In rankers.py"], ([name, f"{new:.2f}", old] for name, new, old in rows)
    )
    differing = np.count_nonzero(learned.text_prior.weights != shipped.text_prior.weights)
    print(f"{differing:,} weights of the text prior differ from the shipped ones.")
    if arguments.write:
        Path(str(FILM_PRIOR)).write_text(learned.text_prior.to_text() + "\n")


if __name__ == "__main__":
    main()
