"""How often the evaluation's 95% intervals cover the truth, on simulated surveys.

Run it with `python -m benchmarks.studies.evaluation [SURVEYS]`.

The truth is a figure's mean over all the surveys of a design: its value when chance is averaged out.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.harness import print_table
from benchmarks.studies.simulated_site import SimulatedSite
from tagging.ranking import RANKERS, Community, Rating
from tagging.ranking.evaluation.folds import Folds, Grouping, ordered_labels
from tagging.ranking.evaluation.intervals import MIN_MEMBERS, Jackknife
from tagging.ranking.evaluation.run import BASELINE
from tagging.ranking.evidence import Floats
from tagging.ranking.features import inputs
from tagging.ranking.metrics import METRICS, Marks

MOVIES_EACH, TAGS_ASKED, MIN_TAGS = 5, 20, 4
# The average member's log-odds of liking a tag: near the paper's 38% valuable, and the Tag Genome's 88%.
HARSH, LENIENT = -0.7, 3.0
LENIENCY_SPREAD = 1.5  # about that of the paper's by-member prior
# How much the average member likes each of these, in log-odds for one standard deviation, and how far
# members differ in it. So two members can disagree about which ranker is the better.
TASTES, TASTE_SPREAD = {"num-item-apps": 0.4, "num-users": 0.4, "tag-length": 0.0}, 0.5
RESAMPLES = 2_000


@dataclass(frozen=True)
class Design:
    name: str
    members: int
    group: Grouping = "member-movie"
    ranker: str = "num-users"
    leniency: float = HARSH
    movies: int | None = None  # how many each survey picks to ask about; by default, the whole site
    uneven: bool = False  # some members stop early, and a few go on for dozens of movies


DESIGNS = (
    Design("6 members, which is refused", 6),
    Design(f"{MIN_MEMBERS} members", MIN_MEMBERS),
    Design(f"{MIN_MEMBERS}, a learned ranker", MIN_MEMBERS, ranker="all-implicit"),
    Design(f"{MIN_MEMBERS}, of uneven effort", MIN_MEMBERS, uneven=True),
    Design(f"{MIN_MEMBERS}, lenient", MIN_MEMBERS, leniency=LENIENT),
    Design(f"{MIN_MEMBERS}, pooled", MIN_MEMBERS, "movie"),
    Design("30 members", 30),
    Design("60 members", 60),
    Design("60, lenient, pooled on 60 movies", 60, "movie", leniency=LENIENT, movies=60),
)


class SimulatedSurveys:
    """One site, from which each survey draws new members, and new movies for them."""

    def __init__(self) -> None:
        site = SimulatedSite(users=500, movies=3_000, tags=2_000, applications=60_000)
        self.community = Community(site.applications())
        traits = inputs(list(TASTES), self.community.candidates(), self.community.priors)
        self.traits = (traits - traits.mean(axis=0)) / traits.std(axis=0)
        self.hidden_worth = site.rng.normal(size=len(traits))
        movie = self.community.counts.applied.left
        by_movie = np.split(np.arange(len(movie)), np.flatnonzero(np.diff(movie)) + 1)
        self.movies = [rows for rows in by_movie if len(rows) >= MIN_TAGS]

    def ratings(self, design: Design, seed: int) -> Iterator[Rating]:
        rng, community = np.random.default_rng(seed), self.community
        applied = community.counts.applied
        asked_about = rng.permutation(len(self.movies))[: design.movies]
        for member in range(design.members):
            movies = int(np.ceil(rng.lognormal(np.log(MOVIES_EACH), 1))) if design.uneven else MOVIES_EACH
            drawn = rng.choice(asked_about, movies, replace=False)
            rows = np.concatenate([rng.permutation(self.movies[movie])[:TAGS_ASKED] for movie in drawn])
            taste = rng.normal(list(TASTES.values()), TASTE_SPREAD)
            appeal = (
                rng.normal(design.leniency, LENIENCY_SPREAD)
                + self.traits[rows] @ taste
                + self.hidden_worth[rows]
            )
            stars = np.where(appeal + rng.logistic(size=len(rows)) > 0, 4, 2).tolist()
            for item, tag, given in zip(applied.left[rows], applied.right[rows], stars, strict=True):
                yield Rating(member, community.items[item], community.keys[tag], given)

    def intervals(self, design: Design, seed: int) -> dict[str, Floats]:
        """By each method, a (value, low, high) for the ranker's three metrics and then its three gains."""
        labels = ordered_labels(self.community, self.ratings(design, seed))
        folds = Folds(labels, self.community, design.group, MIN_TAGS)
        predicted = [folds.predict(RANKERS[name]) for name in (design.ranker, BASELINE)]
        own, baseline = map(Jackknife(folds).measure, predicted)
        found = [*own.intervals().values(), *(own - baseline).intervals().values()]
        return {
            "jackknife": np.array([(each.value, each.low, each.high) for each in found]),
            "resampling groups": _by_resampling_groups(folds, *map(folds.mark, predicted)),
        }

    def coverage(self, design: Design, surveys: int) -> dict[str, Floats]:
        """By each method, the share of surveys in which each of the six intervals holds the truth."""
        seen = defaultdict(list)
        for seed in range(surveys):
            for method, intervals in self.intervals(design, seed).items():
                seen[method].append(intervals)
        return {method: _covered(*np.array(intervals).T) for method, intervals in seen.items()}


def _covered(value: Floats, low: Floats, high: Floats) -> Floats:
    truth = value.mean(axis=1, keepdims=True)
    return np.asarray(((low <= truth) & (truth <= high)).mean(axis=1))


def _by_resampling_groups(folds: Folds, ranker: Marks, baseline: Marks) -> Floats:
    """The baseline method: a percentile bootstrap that takes every group as independent."""
    group = np.unique(folds.group_of_label[folds.is_scored], return_inverse=True)[1]

    def resampled(marks: Marks) -> Floats:
        summed, draws = marks.by(group), _draws(folds.groups)
        return np.asarray(summed.earned @ draws / (summed.possible @ draws))

    own = resampled(ranker)
    ends = np.quantile([*own, *(own - resampled(baseline))], [0.025, 0.975], axis=1)
    return np.column_stack([[*ranker.values, *(ranker.values - baseline.values)], *ends])


@cache
def _draws(groups: int) -> Floats:
    """How many times each group (a row) is drawn in each resample."""
    drawn = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), RESAMPLES)
    return drawn.T.astype(np.float64)


def main(surveys: int = 500) -> None:
    simulated = SimulatedSurveys()

    def row(design: Design) -> list[str]:
        rates = zip(*simulated.coverage(design, surveys).values(), strict=True)
        return [design.name, *(f"{jackknife:.1%} ({resampled:.1%})" for jackknife, resampled in rates)]

    print(f"Coverage over {surveys:,} simulated surveys: the jackknife (and resampling groups)\n")
    print_table(["Design", *METRICS, *(f"Gain in {metric}" for metric in METRICS)], map(row, DESIGNS))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
