"""A linear SVM that ranks: it learns from the differences between two tags of one movie."""

from dataclasses import dataclass, replace

import numpy as np

from tagging.ranking.events.combinations import Combinations
from tagging.ranking.events.records import Flags, Ints
from tagging.ranking.evidence import Floats
from tagging.ranking.learning.labels import Labels
from tagging.ranking.ties import rounded

C_GRID = (0.001, 0.01, 0.1, 1.0)
INNER_FOLDS = 3
_MAX_DUELS = 30_000
_MAX_RIVALS = 16
_WORTH_A_FEATURE = 0.002


def draw_duels(labels: Labels, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
    """Pairs of a valuable label and a poor one from one movie: the winners, the losers and their weights.

    Each label meets a few random rivals, so that work is linear in labels, and it weighs one in all.
    """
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
    return duels.left, duels.right, duels.count / rounds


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
    fold: Ints  # by movie, for choices made inside the training data
    never_negative: Flags  # by feature
    free: list[int]  # the features whose weights are learned. The others get 0

    def only(self, free: list[int]) -> "Problem":
        return replace(self, free=free)

    def solve(self, c: float, rows: Flags | slice = slice(None)) -> Floats:
        """The SVM's weights. A feature that gets a forbidden sign is dropped, and the rest solved again."""
        from sklearn.svm import LinearSVC

        # The classifier needs two classes, so every other duel is seen from the loser's side.
        side = np.resize([1, -1], len(self.weight[rows]))
        weights, kept = np.zeros(len(self.never_negative)), np.array(self.free)
        while len(kept) and len(side) > 1:
            svm = LinearSVC(C=c, fit_intercept=False, dual=False)
            found = svm.fit(self.margins[:, kept][rows] * side[:, None], side, self.weight[rows]).coef_[0]
            if not (forbidden := self.never_negative[kept] & (found < 0)).any():
                weights[kept] = found
                break
            kept = kept[~forbidden]
        return weights

    def cross_validate(self, c: float) -> float:
        """The share of duels called rightly by models that never saw their movie."""
        right = np.zeros(len(self.weight))
        for fold in range(INNER_FOLDS):
            held = self.fold == fold
            right[held] = (1 + np.sign(self.margins[held] @ self.solve(c, ~held))) / 2
        return float(np.average(right, weights=self.weight))

    def best_c(self) -> float:
        return max(C_GRID, key=self.cross_validate)

    def forward_selection(self, c: float) -> dict[int, float]:
        """Features in the order that greedy selection adds them, with each score, while the score rises."""
        path: dict[int, float] = {}
        while rest := [column for column in self.free if column not in path]:
            scores = {column: self.only([*path, column]).cross_validate(c) for column in rest}
            best = max(rest, key=scores.__getitem__)
            if path and scores[best] < max(path.values()) + _WORTH_A_FEATURE:
                break
            path[best] = scores[best]
        return path


def calibrate(scores: Floats, valuable: Flags) -> tuple[float, float]:
    """The slope and intercept of the log-odds. The slope stays positive, so the scores keep their order."""
    from sklearn.linear_model import LogisticRegression

    centre, spread = float(scores.mean()), float(rounded(scores.std())) or 1.0
    # An average tag of each verdict is added, since the labels may all be alike.
    z, verdicts = np.r_[(scores - centre) / spread, 0, 0], np.r_[valuable, True, False]
    line = LogisticRegression().fit(z[:, None], verdicts)
    slope = max(line.coef_.item(), 1e-3) / spread
    return slope, line.intercept_.item() - slope * centre
