"""95% intervals by the jackknife: leave out each member in turn, and see how far the result moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagging.ranking.evaluation.folds import FOLDS, Folds, Prediction
from tagging.ranking.evaluation.results import Interval, IntervalKind
from tagging.ranking.events.combinations import Combinations
from tagging.ranking.events.records import Flags, Ints
from tagging.ranking.evidence import Floats
from tagging.ranking.learning.svm import calibrate
from tagging.ranking.metrics import METRICS, Marks
from tagging.ranking.ties import rounded

MIN_MEMBERS = 20
_CLASS_ACC = METRICS.index("class_acc")
REPLAYS = 200


@dataclass(frozen=True)
class Measurement:
    """A value for each of METRICS, and how far it moves when each member (or movie) is left out."""

    values: Floats
    shifts: list[Floats]  # for each way of leaving out: a row for each metric, a column for each one left out
    effective: Floats  # for each metric, the effective number of members
    training_shifts: Floats  # by shuffle, metric and the fold left out of training
    replays: Floats  # see replay_class_acc
    is_difference: bool = False
    # A thumb moves the result twice: as a label, and as a feature of others' labels. The jackknife sees only
    # the first, so the variance is up to twice what it finds.
    variance_factor: float = 1.0

    def __sub__(self, other: "Measurement") -> "Measurement":
        """The paired difference, in which any variation that both sides share cancels."""
        return Measurement(
            self.values - other.values,
            [own - others for own, others in zip(self.shifts, other.shifts, strict=True)],
            np.minimum(self.effective, other.effective),
            self.training_shifts - other.training_shifts,
            self.replays - other.replays,
            is_difference=True,
            variance_factor=max(self.variance_factor, other.variance_factor),
        )

    def intervals(self) -> dict[str, Interval]:
        from scipy.special import expit, logit, stdtrit

        values = self.values
        margin = np.outer(
            [-1, 1], stdtrit(np.maximum(self.effective - 1, 1), 0.975) * np.sqrt(self._variance())
        )
        if self.is_difference:
            ends = (values + margin).clip(-1, 1)
        else:  # on the log-odds scale, since a share near 1 has more room to be wrong below than above
            share = values.clip(1e-12, 1 - 1e-12)
            ends = expit(logit(share) + margin / (share * (1 - share)))
        rows = rounded(np.column_stack([values, *ends])) + 0.0  # + 0.0: no "-0.0"
        return {metric: Interval(*row) for metric, row in zip(METRICS, rows.tolist(), strict=True)}

    def _variance(self) -> Floats:
        variances: list[Floats] = [(1 - 1 / each.shape[1]) * (each**2).sum(axis=1) for each in self.shifts]
        variance = variances[0]
        if len(variances) > 1:
            # The first two both hold the noise of one member on one movie, so the third subtracts it once.
            members, movies, overlap = variances
            variance = np.max([movies + members - overlap, movies, members], axis=0)
        variance *= self.variance_factor
        # Add the variance of training, since other members would have taught another model.
        variance += (1 - 1 / FOLDS) * (self.training_shifts**2).sum(axis=2).mean(axis=0)
        refitted, fixed = self.replays.var(axis=1)
        variance[_CLASS_ACC] += max(refitted - fixed, 0)
        return variance


class Jackknife:
    """Leaves out members. With raters pooled it leaves out movies, and members too if there are enough."""

    def __init__(self, folds: Folds) -> None:
        self.folds, self._scored = folds, folds.labels[folds.is_scored]
        member = np.unique(self._scored.user, return_inverse=True)[1]
        movie = np.unique(self._scored.item, return_inverse=True)[1]
        self.kind: IntervalKind
        if not folds.pooled:
            self.kind, self._left_out = "members", [member]
        elif folds.members < MIN_MEMBERS:
            self.kind, self._left_out = "movies", [movie]
        else:
            self.kind = "movies and members"
            self._left_out = [member, movie, Combinations(member, movie).of_event]
        # For each label and replay, its member's weight. The mean and the variance are 1, as in a bootstrap.
        owner = self._left_out[0]
        self._weights = np.random.default_rng(0).exponential(size=(owner.max() + 1, REPLAYS))[owner]

    def measure(self, predictions: Sequence[Prediction]) -> Measurement:
        folds, marks = self.folds, self.folds.mark(predictions)
        summed = [marks.by(left_out) for left_out in self._left_out]
        return Measurement(
            marks.values,
            shifts=[_shifts(each) for each in summed],
            effective=np.min([_effective(each) for each in summed], axis=0),
            training_shifts=np.array([each.training_shifts for each in predictions]),
            replays=replay_class_acc(
                predictions[0].scores[folds.is_scored],
                self._scored.valuable,
                marks.possible[_CLASS_ACC],
                folds.split(folds.seeds[0])[folds.is_scored],
                self._weights,
            ),
            variance_factor=1 + predictions[0].uses_thumbs * float(np.mean(self._scored.rater_fold > 0)),
        )


def _shifts(marks: Marks) -> Floats:
    """How far each metric moves when each column is left out."""
    others = marks.possible.sum(axis=1, keepdims=True) - marks.possible
    return np.asarray((marks.values[:, None] * marks.possible - marks.earned) / np.maximum(others, 1e-9))


def _effective(marks: Marks) -> Floats:
    """Kish's effective number of columns, which is low when a few busy members carry the result."""
    return np.asarray(marks.possible.sum(axis=1) ** 2 / (marks.possible**2).sum(axis=1))


def replay_class_acc(
    scores: Floats, valuable: Flags, counts_for: Floats, fold: Ints, weights: Floats
) -> Floats:
    """Replay the cross-validation with random weights on members, to measure how class-acc's cut-off varies.

    A jackknife misses this. Leaving one member out seldom moves the cut-off past a block of tied scores, but
    another survey often would. The result has a column for each replay: its first row is class-acc with the
    cut-offs refitted, and its second with them fixed.

    Every argument has a row for each rating. `counts_for` is its weight in class-acc.
    """
    from scipy.special import expit
    from scipy.stats import rankdata

    ranks = rankdata(scores) / len(scores)
    line, inputs = np.array(calibrate(ranks, valuable)), np.column_stack([ranks, np.ones(len(ranks))])
    chance = expit(inputs @ line)
    # One Newton step from the line for all ratings approximates each fold's own logistic regression.
    pulls = (inputs * (valuable - chance)[:, None]) @ np.linalg.pinv(
        (inputs.T * chance * (1 - chance)) @ inputs
    )
    all_pulls, right = pulls.T @ weights, np.zeros(REPLAYS)
    for held in (fold == k for k in np.unique(fold)):
        held_weights = weights[held]
        slope, intercept = line[:, None] + (all_pulls - pulls[held].T @ held_weights) / (1 - held.mean())
        verdicts = ranks[held, None] > -intercept / np.maximum(slope, 1e-6)
        right += counts_for[held] @ (held_weights * (verdicts == valuable[held, None]))
    right_if_fixed = (counts_for * ((chance > 0.5) == valuable)) @ weights
    return np.asarray(np.array([right, right_if_fixed]) / (counts_for @ weights))
