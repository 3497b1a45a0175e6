"""A linear SVM that ranks: it learns from the differences between two tags of one movie."""

from dataclasses import dataclass

import numpy as np

from tagging.ranking.events.combinations import Combinations
from tagging.ranking.events.records import Flags, Ints
from tagging.ranking.evidence import Floats
from tagging.ranking.learning.labels import Labels

C_GRID = (0.001, 0.01, 0.1, 1.0)
_INNER_FOLDS = 3
_MAX_DUELS = 30_000
_MAX_RIVALS = 16
_WORTH_A_FEATURE = 0.002


@dataclass(frozen=True)
class Duels:
    """Combinations of labels from one movie, the winner valuable and the loser not."""

    winner: Ints
    loser: Ints
    weight: Floats  # each label that takes part is worth one in all
    fold: Ints  # by movie, for choices made inside the training data


def draw_duels(labels: Labels, rng: np.random.Generator) -> Duels:
    """Each label meets a few random rivals of the opposite verdict, so that work is linear in labels."""
    side = 2 * labels.contest + labels.valuable
    by_side = np.argsort(side, kind="stable")
    first = np.searchsorted(side[by_side], side ^ 1)
    rivals = np.searchsorted(side[by_side], side ^ 1, side="right") - first
    entrants = np.flatnonzero(rivals)
    rounds = int(np.clip(_MAX_DUELS // max(len(entrants), 1), 1, _MAX_RIVALS))
    own = np.repeat(rng.permutation(entrants)[:_MAX_DUELS], rounds)
    rival = by_side[first[own] + rng.integers(rivals[own])]
    differ = labels.tag[own] != labels.tag[rival]
    own, rival = own[differ], rival[differ]
    won, alike = labels.valuable[own], _first_alike(labels)
    duels = Combinations(alike[np.where(won, own, rival)], alike[np.where(won, rival, own)])
    movies, movie = np.unique(labels.item[duels.left], return_inverse=True)
    fold = rng.permutation(len(movies)) % _INNER_FOLDS
    return Duels(duels.left, duels.right, duels.count / rounds, fold[movie])


def _first_alike(labels: Labels) -> Ints:
    """For each label, the first with the same evidence, so that repeated duels are solved as one."""
    cases = Combinations(labels.contest, labels.tag).of_event
    first = np.unique(cases, return_index=True)[1][cases]
    personal = labels.evidence.user_thumbs > 0
    return np.where(personal | personal[first], np.arange(len(labels)), first)


@dataclass(frozen=True)
class Problem:
    margins: Floats  # winner's features less loser's, a row for each duel
    weight: Floats
    fold: Ints
    never_negative: Flags  # by feature

    @property
    def size(self) -> int:
        return len(self.never_negative)

    def only(self, columns: list[int]) -> "Problem":
        return Problem(self.margins[:, columns], self.weight, self.fold, self.never_negative[columns])

    def solve(self, c: float, rows: Flags | slice = slice(None)) -> Floats:
        """The SVM's weights. A feature that gets a forbidden sign is dropped, and the rest solved again."""
        from sklearn.svm import LinearSVC

        # The classifier needs two classes, so every other duel is seen from the loser's side.
        side = np.resize([1, -1], len(self.weight[rows]))
        margins, weights = self.margins[rows] * side[:, None], np.zeros(self.size)
        kept = np.flatnonzero(margins.any(axis=0))
        while len(kept) and len(side) > 1:
            svm = LinearSVC(C=c, fit_intercept=False, dual=False)
            found = svm.fit(margins[:, kept], side, sample_weight=self.weight[rows]).coef_[0]
            if not (forbidden := self.never_negative[kept] & (found < 0)).any():
                weights[kept] = found
                break
            kept = kept[~forbidden]
        return weights

    def cross_validate(self, c: float) -> float:
        """The share of duels called rightly by models that never saw their movie."""
        right = np.zeros(len(self.weight))
        for fold in range(_INNER_FOLDS):
            held = self.fold == fold
            right[held] = (1 + np.sign(self.margins[held] @ self.solve(c, ~held))) / 2
        return float(np.average(right, weights=self.weight))

    def best_c(self) -> float:
        return max(C_GRID, key=self.cross_validate)

    def forward_selection(self, c: float) -> list[tuple[int, float]]:
        """Columns in the order that greedy selection adds them, with each score, while the score rises."""
        path: list[tuple[int, float]] = []
        while len(path) < self.size:
            chosen = [column for column, _ in path]
            rest = [column for column in range(self.size) if column not in chosen]
            trials = [(column, self.only([*chosen, column]).cross_validate(c)) for column in rest]
            best = max(trials, key=lambda trial: trial[1])
            if path and best[1] < path[-1][1] + _WORTH_A_FEATURE:
                break
            path.append(best)
        return path


def calibrate(scores: Floats, valuable: Flags) -> tuple[float, float]:
    """Platt's slope and intercept. The slope stays positive, so probabilities keep the scores' order."""
    from scipy.optimize import minimize
    from scipy.special import expit

    centre, spread = float(scores.mean()), float(scores.std())
    spread = spread if spread > 1e-9 else 1.0
    z = (scores - centre) / spread
    ups, downs = int(valuable.sum()), int((~valuable).sum())
    target = np.where(valuable, (ups + 1) / (ups + 2), 1 / (downs + 2))

    def loss(line: Floats) -> tuple[float, Floats]:
        logit = line[0] * z + line[1]
        error = expit(logit) - target
        value = np.mean(np.logaddexp(0, logit) - target * logit)
        return float(value), np.array([np.mean(error * z), error.mean()])

    start = [0.1, np.log((ups + 1) / (downs + 1))]
    slope, intercept = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=[(1e-3, None), (None, None)]
    ).x
    return float(slope / spread), float(intercept - slope * centre / spread)
