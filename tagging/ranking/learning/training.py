"""Train on ratings and thumbs, then check whether the model may go live."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tagging.ranking import ties
from tagging.ranking.community import Community
from tagging.ranking.events.records import Flags, Records
from tagging.ranking.evidence import Floats
from tagging.ranking.features import FEATURES, FormulaError
from tagging.ranking.learning.fitting import MIN_CONTESTED_MOVIES, MIN_LABELS, fit
from tagging.ranking.learning.influence import (
    MIN_PEOPLE,
    capped,
    comparison_weights,
    count_people,
    share_of_movie,
)
from tagging.ranking.learning.labels import gather_answers, with_evidence
from tagging.ranking.metrics import roc_areas
from tagging.ranking.model import LinearModel
from tagging.ranking.rankers import RANKERS, LearnedRanker, Ranker, learned_ranker

HELD_OUT_SHARE = 0.2
MIN_PEOPLE_TO_CHECK = 10
_NOTHING_LEARNED = (
    f"it needed {MIN_CONTESTED_MOVIES} movies with liked and disliked tags, and data for its features"
)


@dataclass(frozen=True)
class TrainingResult:
    model: LinearModel
    survey_labels: int
    thumb_labels: int  # a panel's answers are among them
    reason: str
    accepted: bool = True
    validation: float | None = None  # mean ROC area within the held-out movies: 0.5 is chance
    live_validation: float | None = None
    standard_error: float | None = None  # of the difference between the two


def train(
    ranker_name: Ranker | str,
    community: Community,
    ratings: Records,
    *,
    live: LinearModel | None = None,
    select_features: bool = False,
    seed: int = 0,
) -> TrainingResult:
    """Train one ranker, and check it against `live` or, without one, against the starter."""
    ranker = learned_ranker(ranker_name)
    return _Trainer(community, ratings, select_features, seed).train(ranker, live)


def train_all(
    community: Community,
    ratings: Records,
    live: Mapping[str, LinearModel | None] | None = None,
    *,
    select_features: bool = False,
    seed: int = 0,
    rankers: Iterable[Ranker | str] | None = None,
    on_failure: Callable[[FormulaError], None] | None = None,
) -> dict[str, TrainingResult]:
    """Train several learned rankers (by default, all), gathering the labels only once.

    With `on_failure`, a ranker whose installed feature fails is reported to it and left out.
    """
    if rankers is None:
        rankers = [ranker for ranker in RANKERS.values() if ranker.learned]
    trainer, results = _Trainer(community, ratings, select_features, seed), {}
    for ranker in map(learned_ranker, rankers):
        try:
            results[ranker.name] = trainer.train(ranker, (live or {}).get(ranker.name))
        except FormulaError as error:
            if on_failure is None:
                raise
            on_failure(error)
    return results


def opposed_weights(model: LinearModel) -> list[str]:
    """The features whose weight has the opposite sign to the paper's."""
    weights = zip(model.features, model.weights, strict=True)
    return [name for name, weight in weights if weight * FEATURES[name].direction < 0]


def held_out(community: Community) -> Flags:
    """For each item code, whether it is in the fifth of the movies that is never trained on."""
    return ties.noise(community.items, ["\0held out"] * len(community.items)) < HELD_OUT_SHARE


class _Trainer:
    def __init__(self, community: Community, ratings: Records, select_features: bool, seed: int) -> None:
        self.community, self.select_features, self.seed = community, select_features, seed
        answers = gather_answers(community, ratings)
        self.labels, self.survey_labels = len(answers), int(np.sum(~answers.is_thumb))
        held = held_out(community)
        training = capped(answers, np.flatnonzero(~held[answers.item]), comparison_weights)
        # The check counts each movie once.
        validation = capped(answers, np.flatnonzero(held[answers.item]), share_of_movie)
        labels = with_evidence(community, answers[np.r_[training, validation]])
        self.training, self.validation = labels[~held[labels.item]], labels[held[labels.item]]
        self.kept = len(labels)
        self._fitted: dict[LinearModel, LinearModel | None] = {}

    def train(self, ranker: LearnedRanker, live: LinearModel | None) -> TrainingResult:
        starter, model = self.community.starter(ranker), None
        cause = f"it had {self.kept} of the {MIN_LABELS} labels it needs"
        if self.kept >= MIN_LABELS:
            # `concise` and `extended` have one starter, and so share one fit.
            if starter not in self._fitted:
                self._fitted[starter] = fit(
                    ranker, self.training, self.community, self.seed, select_features=self.select_features
                )
            model, cause = self._fitted[starter], _NOTHING_LEARNED
        if model:
            return self._check(model, self._areas(ranker, model), self._areas(ranker, live or starter))
        # The starter never replaces a trained model.
        stays = live is not None and live.trained
        return self._result(starter, f"Untrained: {cause}." + " The live model stays." * stays, not stays)

    def _check(self, model: LinearModel, new: Floats, old: Floats) -> TrainingResult:
        if problem := self._too_few_people_or_movies(movies=len(new)):
            return self._result(model, f"Refused: {problem}.", accepted=False)
        ours, theirs = float(new.mean()), float(old.mean())
        error, lead = float(np.std(new - old, ddof=1) / np.sqrt(len(new))), ours - theirs
        accepted = lead >= -error
        reason = (
            f"{'Accepted' if accepted else 'Refused'}: it scores {ours:.3f} on the held-out movies, "
            f"{abs(lead):.4f} {'below' if lead < 0 else 'above'} the live model (standard error {error:.4f})."
        )
        result = self._result(model, reason, accepted)
        return replace(result, validation=ours, live_validation=theirs, standard_error=error)

    def _too_few_people_or_movies(self, movies: int) -> str:
        if (people := count_people(self.training)) < MIN_PEOPLE:
            return (
                f"to go live by itself it must learn from {MIN_PEOPLE} people, and it learned from {people}"
            )
        people = count_people(self.validation)
        if movies < MIN_CONTESTED_MOVIES or people < MIN_PEOPLE_TO_CHECK:
            return (
                f"it could not be checked. That needs liked and disliked tags on {MIN_CONTESTED_MOVIES} "
                f"held-out movies (it had {movies}), from {MIN_PEOPLE_TO_CHECK} people (it had {people})"
            )
        return ""

    def _areas(self, ranker: LearnedRanker, model: LinearModel) -> Floats:
        labels = self.validation
        scores = ranker.score(labels.evidence, self.community.priors, model)
        return roc_areas(scores, labels.valuable, labels.contest, labels.item)

    def _result(self, model: LinearModel, reason: str, accepted: bool) -> TrainingResult:
        if left_out := self.labels - self.kept:
            reason += (
                f" To limit each person's influence, {left_out:,} of {self.labels:,} labels were dropped."
            )
        return TrainingResult(model, self.survey_labels, self.labels - self.survey_labels, reason, accepted)
