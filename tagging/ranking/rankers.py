"""The table of rankers: the paper's 21, `extended` and `concise`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

import numpy as np

from tagging.ranking import score
from tagging.ranking.choosing.choice import Choice, choose_as_a_set
from tagging.ranking.events.records import Flags
from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.features import FEATURES, Feature, Term, inputs, no_data
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors
from tagging.ranking.text_prior import film_prior

DEFAULT_RANKER = "concise"
MIN_THUMB_SCALE = 0.1
MAX_NAME_LENGTH = 50


@dataclass(frozen=True)
class Ranker:
    """Orders tags by the feature of the same name."""

    name: str
    description: str
    learned: ClassVar[bool] = False

    @staticmethod
    def of(feature: Feature) -> "Ranker":
        return Ranker(feature.name, feature.description)

    @property
    def features(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def uses_thumbs(self) -> bool:
        return any(FEATURES[name].source == "thumbs" for name in self.features if name in FEATURES)

    def score(self, evidence: Evidence, priors: Priors, model: LinearModel | None = None) -> Floats:
        """What to sort by. Higher is better."""
        return FEATURES[self.name].direction * self.value(evidence, priors)

    def value(self, evidence: Evidence, priors: Priors, model: LinearModel | None = None) -> Floats:
        """What to print: a feature's own value, even where lower is better."""
        return FEATURES[self.name].formula(evidence, priors)

    def choose(self, evidence: Evidence, best_first: Sequence[int], limit: int | None = None) -> Choice:
        """Which rows of one movie to show, given in the order of their scores."""
        shown = list(best_first[:limit])
        return Choice(shown, is_final=len(shown) == limit)

    def may_show(self, evidence: Evidence) -> Flags:
        """False for a tag that `choose` passes over whatever the movie's other tags are."""
        return np.ones(len(evidence.noise), dtype=bool)

    def terms(
        self, evidence: Evidence, priors: Priors, model: LinearModel | None = None
    ) -> dict[str, Floats]:
        """Named parts that add up to the score, apart from a constant."""
        return {self.name: self.score(evidence, priors)}

    def term(self, name: str) -> Term:
        """The description and reasons of one of `terms`."""
        return FEATURES.get(name) or Term(name, self.description)

    def weights(self, model: LinearModel | None = None) -> dict[str, float]:
        """Each feature's weight. A negative one means that a low value helps a tag."""
        return {name: FEATURES[name].direction for name in self.features if name in FEATURES}


@dataclass(frozen=True)
class LearnedRanker(Ranker):
    """Orders tags by a linear model."""

    starter: tuple[tuple[str, float], ...]  # each feature, with its weight before any training
    learned: ClassVar[bool] = True

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.starter)

    @property
    def starter_weights(self) -> tuple[float, ...]:
        return tuple(weight for _, weight in self.starter)

    def score(self, evidence: Evidence, priors: Priors, model: LinearModel | None = None) -> Floats:
        return self._or_starter(model, priors).score(evidence, priors)

    def value(self, evidence: Evidence, priors: Priors, model: LinearModel | None = None) -> Floats:
        return score.probability(self._or_starter(model, priors).log_odds(evidence, priors))

    def terms(
        self, evidence: Evidence, priors: Priors, model: LinearModel | None = None
    ) -> dict[str, Floats]:
        return self._or_starter(model, priors).contributions(evidence, priors)

    def weights(self, model: LinearModel | None = None) -> dict[str, float]:
        return dict(zip(model.features, model.weights, strict=True) if model else self.starter)

    def _or_starter(self, model: LinearModel | None, priors: Priors) -> LinearModel:
        return model or starter_on(self, np.empty((0, len(self.starter))), priors)


@dataclass(frozen=True)
class BayesianRanker(LearnedRanker):
    """Orders tags by the score in score.py: its model gives a prior, and thumbs move it."""

    @property
    def uses_thumbs(self) -> bool:
        return True

    def score(self, evidence: Evidence, priors: Priors, model: LinearModel | None = None) -> Floats:
        prior = score.prior(self._or_starter(model, priors), evidence, priors)
        return sum(score.thumb_terms(prior, evidence).values(), prior)

    def value(self, evidence: Evidence, priors: Priors, model: LinearModel | None = None) -> Floats:
        return score.probability(self.score(evidence, priors, model))

    def terms(
        self, evidence: Evidence, priors: Priors, model: LinearModel | None = None
    ) -> dict[str, Floats]:
        return score.terms(self._or_starter(model, priors), evidence, priors)

    def term(self, name: str) -> Term:
        return score.THUMB_TERMS.get(name) or super().term(name)

    def _or_starter(self, model: LinearModel | None, priors: Priors) -> LinearModel:
        return model or shipped_model(self, priors, about_films=True)


@dataclass(frozen=True)
class ChoosingRanker(BayesianRanker):
    """A BayesianRanker that chooses its tags as a set."""

    def choose(self, evidence: Evidence, best_first: Sequence[int], limit: int | None = None) -> Choice:
        return choose_as_a_set(evidence, best_first, limit)

    def may_show(self, evidence: Evidence) -> Flags:
        return np.asarray((evidence.filing == 0) | (evidence.user_rating > 0))


def _equally(features: str) -> tuple[tuple[str, float], ...]:
    return tuple((name, float(FEATURES[name].direction)) for name in features.split())


_SINGLE_FEATURES = """random num-item-apps num-apps num-users num-searches num-search-users tag-share
    avg-fraction-items-tagged apps-per-item num-tag-words tag-length global-avg global-app-avg user-avg
    user-rating normalized-global-avg reputation hierarchical-value"""

# In log-odds for each feature's usual spread. benchmarks/ranking/starter.py learns them.
SHIPPED_WEIGHTS = (
    ("votes", 0.24),
    ("coherence", 0.72),
    ("apps-per-user", -0.59),
    ("echo", 0.16),
    ("wording", 0.48),
)
SHIPPED_INTERCEPT = -0.86

_TABLE = (
    *(Ranker.of(FEATURES[name]) for name in _SINGLE_FEATURES.split()),
    LearnedRanker(
        "all-implicit",
        "Learns to combine six signals from how tags are applied and spelled.",
        _equally("num-users num-item-apps num-tag-words tag-length avg-fraction-items-tagged apps-per-item"),
    ),
    LearnedRanker(
        "all-explicit",
        "Learns to combine six signals from thumbs.",
        _equally("global-avg global-app-avg user-avg user-rating normalized-global-avg reputation"),
    ),
    LearnedRanker(
        "all-implicit-explicit",
        "Learns to combine thumbs with how tags are applied and spelled.",
        _equally("hierarchical-value reputation normalized-global-avg tag-share user-avg tag-length"),
    ),
    BayesianRanker(
        "extended",
        "Predicts which tags are worth showing, from their use and wording, and learns from thumbs.",
        SHIPPED_WEIGHTS,
    ),
    ChoosingRanker(
        "concise",
        "Predicts which tags are worth showing, learns from thumbs, and skips repeats and private notes.",
        SHIPPED_WEIGHTS,
    ),
)

RANKERS: dict[str, Ranker] = {ranker.name: ranker for ranker in _TABLE}


def check_new_name(name: str) -> None:
    """Raise ValueError unless a new ranker or feature may have this name."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > MAX_NAME_LENGTH:
        raise ValueError(
            f"A name starts with a letter and has at most {MAX_NAME_LENGTH} small letters, digits, hyphens "
            "and underscores, such as my-ranker-2."
        )
    # The audit trail records changes of the priors under the subject "ranker:priors".
    if name in {*RANKERS, *FEATURES, *score.THUMB_TERMS, "priors"}:
        raise ValueError(f"The name {name} is taken by a part of TagLens or of an installed package.")


def get_ranker(ranker: Ranker | str) -> Ranker:
    if isinstance(ranker, Ranker):
        return ranker
    if ranker not in RANKERS:
        raise ValueError(f"There is no ranker named {ranker!r}. Choose from: {', '.join(RANKERS)}.")
    return RANKERS[ranker]


def learned_ranker(ranker: Ranker | str) -> LearnedRanker:
    found = get_ranker(ranker)
    if not isinstance(found, LearnedRanker):
        raise ValueError(f"{found.name} is not a learned ranker, so it has no model to train.")
    return found


def starter_model(
    ranker: Ranker | str, evidence: Evidence, priors: Priors, *, about_films: bool = True
) -> LinearModel:
    """The cold start: the ranker's starter weights, on features z-scored over `evidence`.

    `concise` and `extended` start with the shipped model, and with its text prior if the items are films.
    """
    learned = learned_ranker(ranker)
    if isinstance(learned, BayesianRanker):
        return shipped_model(learned, priors, about_films=about_films)
    return starter_on(learned, inputs(learned.features, evidence, priors), priors)


@cache
def shipped_model(ranker: BayesianRanker, priors: Priors, *, about_films: bool) -> LinearModel:
    return replace(
        starter_on(ranker, np.empty(0), priors),
        calibration=(1.0, SHIPPED_INTERCEPT),
        # Clipping at 3 would make every tag with more than a few applications tie on that feature.
        clip=20.0,
        text_prior=film_prior() if about_films else None,
    )


def starter_on(ranker: LearnedRanker, columns: Floats, priors: Priors) -> LinearModel:
    """Without rows to measure, features are centred on their no-data values, at their usual scales."""
    features = [FEATURES[name] for name in ranker.features]
    mean, spread = no_data(ranker.features, priors), np.zeros(len(features))
    if len(columns):
        mean, spread = columns.mean(axis=0), columns.std(axis=0)
        spread = np.maximum(spread, [MIN_THUMB_SCALE * (f.source == "thumbs") for f in features])
    scale = np.where(spread > 1e-6, spread, [feature.scale for feature in features])
    return LinearModel(
        features=ranker.features,
        mean=tuple(mean.tolist()),
        scale=tuple(scale.tolist()),
        weights=ranker.starter_weights,
        calibration=(1 / len(features), 0.0),
    )
