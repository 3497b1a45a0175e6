"""Cross-validation: every score that is measured comes from a model that never saw the group."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tagging.ranking import metrics, ties
from tagging.ranking.community import Community
from tagging.ranking.evaluation.whole_lists import WholeLists
from tagging.ranking.events.combinations import Combinations, total
from tagging.ranking.events.records import Flags, Ints, Records
from tagging.ranking.evidence import Floats
from tagging.ranking.features import inputs
from tagging.ranking.learning.fitting import fit, prepare_fit
from tagging.ranking.learning.labels import KINDS, THUMBS, Labels, gather_answers, with_evidence
from tagging.ranking.learning.svm import calibrate
from tagging.ranking.metrics import Marks
from tagging.ranking.model import LinearModel
from tagging.ranking.rankers import BayesianRanker, ChoosingRanker, LearnedRanker, Ranker, starter_model

Grouping = Literal["member-movie", "movie"]
FOLDS = 5
# A ranker may put a tag last with the lowest float there is, which would overflow when rounded.
_LARGEST_SCORE = 1e100
# With more thumbs than this, those of a random sample of the movies are the labels.
MOST_THUMBS = 50_000


def ordered_labels(
    community: Community,
    ratings: Records,
    kinds: Collection[str] = ("survey",),
    panel: Iterable[Hashable] = (),
    evidence_from: Community | None = None,
) -> Labels:
    """The labels of these kinds, with movies numbered by id, tags by text, and members by what they answered.

    Folds and training draw their random numbers by these codes. A community's own codes follow the order
    of import, and members' ids differ between copies of a data set.
    """
    given = gather_answers(community, ratings, panel)
    given = given[np.isin(given.kind, [KINDS.index(kind) for kind in kinds])]
    on_pages, draw = given.kind == THUMBS, ties.noise(community.items, ["\0sample"] * len(community.items))
    given = given[~on_pages | (draw[given.item] * on_pages.sum() <= MOST_THUMBS)]
    labels = with_evidence(evidence_from or community, given)
    verdict = np.where(labels.is_thumb, labels.valuable - 1, labels.stars)
    item = _renumbered(labels.item, [str(movie) for movie in community.items])
    tag = _renumbered(labels.tag, community.keys)
    answers: list[list[tuple[int, int, float]]] = [[] for _ in range(labels.user.max(initial=-1) + 1)]
    for row in np.lexsort((tag, item)).tolist():
        answers[labels.user[row]].append((item[row], tag[row], verdict[row]))
    user = _renumbered(labels.user, answers)
    return replace(labels, user=user, item=item, tag=tag)[np.lexsort((user, tag, item))]


def _renumbered(codes: Ints, sort_keys: Sequence[Any]) -> Ints:
    """Each code's place among the distinct ones, in the order of their keys."""
    distinct, place = np.unique(codes, return_inverse=True)
    keys = [sort_keys[code] for code in distinct.tolist()]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[place]


@dataclass(frozen=True)
class Prediction:
    """A ranker's score and verdict for each label, in one shuffle of the folds."""

    scores: Floats
    verdicts: Flags  # whether its calibrated score calls the tag valuable
    trained: bool = True  # False if a fold had too little to learn from, and used the starter weights
    # How far each metric (a row) moves when each fold is left out of training. Zero if nothing is learned.
    training_shifts: Floats = field(default_factory=lambda: np.zeros((len(metrics.METRICS), FOLDS)))
    uses_thumbs: bool = False


class Folds:
    """The labels in groups. All labels train; those in groups of `min_tags` or more are also scored.

    A candidate is one tag in one group. It has one label, or one from each rater when raters are pooled.
    Only raters with the same evidence are pooled: see `Answers.contest`.
    Each seed is one shuffle of the folds.
    """

    def __init__(
        self, labels: Labels, community: Community, group: Grouping, min_tags: int, seeds: range = range(1)
    ) -> None:
        self.pooled = group == "movie"
        if self.pooled:  # a pooled candidate has no one viewer
            zeros = np.zeros(len(labels))
            unseen = replace(labels.evidence, user_ups=zeros, user_thumbs=zeros)
            labels = replace(labels, evidence=unseen)
        self.labels, self.priors, self.seeds, self.community = labels, community.priors, seeds, community
        self._fitted: dict[Hashable, LinearModel | None] = {}
        # A fold holds all the labels of a member or, when raters are pooled, of a movie.
        self._owner = np.unique(labels.item if self.pooled else labels.user, return_inverse=True)[1]
        self.group_of_label = Combinations(labels.contest, self._owner).of_event
        candidates = Combinations(self.group_of_label, labels.tag)
        scored = total(candidates.left, 0)[candidates.left] >= min_tags
        self.is_scored = scored[candidates.of_event]
        # For each scored candidate: one of its labels, its share of valuable ratings, and its group.
        self.rows = np.unique(candidates.of_event, return_index=True)[1][scored]
        self.truth = (candidates.sum(labels.valuable) / candidates.count)[scored]
        kept, self.group = np.unique(candidates.left[scored], return_inverse=True)
        self.groups, self.members = len(kept), len(np.unique(labels.user[self.is_scored]))
        self._candidate = np.unique(candidates.of_event[self.is_scored], return_inverse=True)[1]

    def split(self, seed: int) -> Ints:
        """Each label's fold. Members (or movies) with scored groups come first, to spread them evenly."""
        dealt = np.random.default_rng(seed).permutation(self._owner.max() + 1)
        dealt = dealt[np.argsort(~np.isin(dealt, self._owner[self.rows]), kind="stable")]
        return (np.argsort(dealt) % FOLDS)[self._owner]

    def predict(self, ranker: Ranker, model: LinearModel | None = None) -> list[Prediction]:
        """A prediction for each shuffle. A learned ranker is trained in the folds, unless given a model."""
        if isinstance(ranker, LearnedRanker) and model is None:
            return [self._train_and_predict(ranker, seed) for seed in self.seeds]
        from scipy.stats import rankdata

        scores = self._scores(ranker, model)
        ranks = rankdata(scores)  # calibrated in place of the scores, which may have any scale
        chosen = self._as_chosen(ranker, model, scores)
        verdicts = (self._verdicts([ranks] * FOLDS, self.split(seed)) for seed in self.seeds)
        return [Prediction(chosen, each, uses_thumbs=ranker.uses_thumbs) for each in verdicts]

    def mark(self, predictions: Sequence[Prediction]) -> Marks:
        """What each scored label adds to each metric, averaged over the shuffles."""
        valuable = self.labels.valuable[self.is_scored]
        share = 1 / total(self._candidate, 0)[self._candidate] / len(self.seeds)
        earned, possible = np.zeros((2, len(metrics.METRICS), len(valuable)))
        for seed, predicted in zip(self.seeds, predictions, strict=True):
            weights = metrics.weights(predicted.scores[self.rows], self.group, self.split(seed)[self.rows])
            weights = weights[:, self._candidate] * share
            earned += weights * metrics.successes(valuable, predicted.verdicts[self.is_scored])
            possible += weights
        return Marks(earned, possible)

    def selection_curve(self, ranker: LearnedRanker, steps: int) -> list[float]:
        """item-top-3 with the first 1, 2, ... features that each fold's own forward selection picks."""
        seed = self.seeds[0]
        fold, scores = self.split(seed), np.zeros((steps, len(self.labels)))
        for held in (fold == k for k in range(FOLDS)):
            if prepared := prepare_fit(ranker, self.labels[~held], self.priors, seed):
                starter, _, problem = prepared
                z = starter.z_scores(inputs(ranker.features, self.labels[held].evidence, self.priors))
                path = list(problem.forward_selection(c := problem.best_c()))
                for step in range(steps):
                    scores[step, held] = z @ problem.only(path[: step + 1]).solve(c)
        return [float(metrics.item_top_n(row[self.rows], self.truth, self.group).mean()) for row in scores]

    def _train_and_predict(self, ranker: LearnedRanker, seed: int) -> Prediction:
        fold, by_fold, chosen, trained = self.split(seed), [], [], True
        for k in range(FOLDS):
            training = self.labels[fold != k]
            # `concise` and `extended` differ only after scoring, and so share their fits.
            if (key := (ranker.starter, isinstance(ranker, BayesianRanker), seed, k)) not in self._fitted:
                self._fitted[key] = fit(ranker, training, self.community, seed)
            if not (model := self._fitted[key]):
                about_films, trained = self.community.about_films, False
                model = starter_model(ranker, training.evidence, self.priors, about_films=about_films)
            by_fold.append(self._scores(ranker, model))
            chosen.append(self._as_chosen(ranker, model, by_fold[-1]))
        verdicts, shifts = self._verdicts(by_fold, fold), self._training_shifts(chosen, fold)
        return Prediction(np.choose(fold, chosen), verdicts, trained, shifts, ranker.uses_thumbs)

    def _as_chosen(self, ranker: Ranker, model: LinearModel | None, scores: Floats) -> Floats:
        """The scores, lowered where the ranker passes a tag over when it chooses among all of its movie's."""
        if not isinstance(ranker, ChoosingRanker):
            return scores
        return ties.rounded(scores - self._whole_lists.drops(ranker, model))

    @cached_property
    def _whole_lists(self) -> WholeLists:
        return WholeLists(self.community, self.labels, self.is_scored)

    def _training_shifts(self, by_fold: Sequence[Floats], fold: Ints) -> Floats:
        """How far each fold's model is from their mean, when all are measured on the same groups."""
        values = np.zeros((len(metrics.METRICS), FOLDS))
        for k, scores in enumerate(by_fold):
            weights = metrics.weights(scores[self.rows], self.group, fold[self.rows])
            values[:, k] = weights @ self.truth / weights.sum(axis=1)
        # No verdicts are used here, so class-acc's row is zero. replay_class_acc covers that metric.
        return np.asarray(values - values.mean(axis=1, keepdims=True))

    def _scores(self, ranker: Ranker, model: LinearModel | None) -> Floats:
        if ranker.features == ("random",):  # all tied, which scores the mean over every seed
            return np.zeros(len(self.labels))
        scores = np.asarray(ranker.score(self.labels.evidence, self.priors, model), dtype=np.float64)
        if scores.shape != (len(self.labels),) or np.isnan(scores).any():
            raise ValueError(f"The ranker {ranker.name} must give one number for each tag, and no NaN.")
        return ties.rounded(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE))

    def _verdicts(self, by_fold: Sequence[Floats], fold: Ints) -> Flags:
        """Whether each label's score, calibrated on the other folds, gives a probability above a half."""
        verdicts = np.zeros(len(self.labels), dtype=bool)
        for k, scores in enumerate(by_fold):
            held = fold == k
            slope, intercept = calibrate(scores[~held], self.labels.valuable[~held])
            verdicts[held] = slope * scores[held] + intercept > 0
        return verdicts
