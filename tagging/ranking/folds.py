"""Cross-validation: every score that is measured comes from a model that never saw the group."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tagging.ranking import metrics
from tagging.ranking.evidence import Floats
from tagging.ranking.features import FEATURES, inputs
from tagging.ranking.fitting import fit, pose
from tagging.ranking.labels import Labels
from tagging.ranking.priors import Priors
from tagging.ranking.rankers import LearnedRanker, Ranker, starter_model
from tagging.ranking.records import Ints
from tagging.ranking.svm import calibrate
from tagging.ranking.tallies import Pairs, total

Grouping = Literal["member-movie", "movie"]
FOLDS = 5


@dataclass(frozen=True)
class Tally:
    """For each metric and group, a numerator and a denominator, so that groups can be resampled."""

    hits: Floats
    tries: Floats
    trained: bool


class Folds:
    """The labels in groups. All labels train; those in groups of `min_tags` or more are also scored."""

    def __init__(self, labels: Labels, priors: Priors, group: Grouping, min_tags: int) -> None:
        pooled = group == "movie"
        if pooled:  # a pooled pair has no one viewer
            zeros = np.zeros(len(labels))
            unseen = replace(labels.evidence, user_ups=zeros, user_thumbs=zeros, user_rating=zeros)
            labels = replace(labels, evidence=unseen)
        self.labels, self.priors = labels, priors
        groups = Pairs(labels.item, labels.item if pooled else labels.user)
        cases = Pairs(groups.of_event, labels.tag)
        scored = total(cases.left, 0)[cases.left] >= min_tags
        self.rows = np.unique(cases.of_event, return_index=True)[1][scored]  # one label for each case
        self.truth = (cases.sum(labels.valuable) / cases.count)[scored]
        kept, self.group = np.unique(cases.left[scored], return_inverse=True)
        self.groups = len(kept)
        self._unit = np.unique(labels.item if pooled else labels.user, return_inverse=True)[1]
        self.units = len(np.unique(self._unit[self.rows]))

    def split(self, seed: int) -> Ints:
        """Each label's fold. Members (or movies) with scored groups are dealt out first, so evenly."""
        dealt = np.random.default_rng(seed).permutation(self._unit.max() + 1)
        dealt = dealt[np.argsort(~np.isin(dealt, self._unit[self.rows]), kind="stable")]
        return (np.argsort(dealt) % FOLDS)[self._unit]

    def tally(self, ranker: Ranker, seeds: range) -> Tally:
        tallies = [self._tally(ranker, seed) for seed in seeds]
        hits, tries = np.mean([t.hits for t in tallies], axis=0), np.mean([t.tries for t in tallies], axis=0)
        return Tally(hits, tries, all(t.trained for t in tallies))

    def selection_curve(self, ranker: LearnedRanker, steps: int, seed: int) -> list[float]:
        """item-top-3 with the first 1, 2, ... features that each fold's own forward selection picks."""
        fold, scores = self.split(seed), np.zeros((steps, len(self.labels)))
        for held in (fold == k for k in range(FOLDS)):
            if posed := pose(ranker, self.labels[~held], self.priors, seed):
                starter, _, learnable, problem = posed
                z = starter.z_scores(inputs(ranker.features, self.labels[held].evidence, self.priors))
                c = problem.best_c()
                path = [column for column, _ in problem.forward_selection(c)]
                for step in range(steps):
                    chosen = path[: step + 1]
                    scores[step, held] = z[:, learnable][:, chosen] @ problem.only(chosen).solve(c)
        return [float(metrics.item_top_n(row[self.rows], self.truth, self.group).mean()) for row in scores]

    def _tally(self, ranker: Ranker, seed: int) -> Tally:
        labels, fold = self.labels, self.split(seed)
        scores, verdicts, trained = np.zeros(len(labels)), np.zeros(len(labels), dtype=bool), True
        for k in np.unique(fold[self.rows]):
            held = fold == k
            if isinstance(ranker, LearnedRanker):
                training = labels[~held]
                model = fit(ranker, training, self.priors, seed=seed)
                trained &= model is not None
                model = model or starter_model(ranker, training.evidence, self.priors)
                every = ranker.score(labels.evidence, self.priors, model)
            else:
                every = self._feature(ranker.name)
            slope, intercept = calibrate(every[~held], labels.valuable[~held])
            scores[held], verdicts[held] = every[held], slope * every[held] + intercept > 0
        hits, tries = metrics.by_group(
            scores[self.rows], verdicts[self.rows], self.truth, self.group, fold[self.rows]
        )
        return Tally(hits, tries, trained)

    def _feature(self, name: str) -> Floats:
        if name == "random":  # all tied, which scores the mean over every seed and not one seed's luck
            return np.zeros(len(self.labels))
        return FEATURES[name].direction * inputs([name], self.labels.evidence, self.priors)[:, 0]
