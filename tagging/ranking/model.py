"""What a learned ranker has learned: a weighted sum of z-scored features, and its calibration."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.features import FEATURES, inputs, no_data
from tagging.ranking.priors import Priors, check_format

if TYPE_CHECKING:
    from tagging.ranking.rankers import LearnedRanker, Ranker

FORMAT = 1
MIN_THUMB_SCALE = 0.1


@dataclass(frozen=True)
class LinearModel:
    features: tuple[str, ...]
    mean: tuple[float, ...]
    scale: tuple[float, ...]
    weights: tuple[float, ...]
    calibration: tuple[float, float] = (1.0, 0.0)  # slope and intercept of the log-odds
    trained: bool = False
    clip: float = 3.0

    def __post_init__(self) -> None:
        if unknown := [name for name in self.features if name not in FEATURES]:
            raise ValueError(f"This model uses features that this release lacks: {', '.join(unknown)}.")
        if not len(self.features) == len(self.mean) == len(self.scale) == len(self.weights):
            raise ValueError("A model needs a mean, a scale and a weight for each feature.")
        numbers = [*self.mean, *self.scale, *self.weights, *self.calibration]
        if not np.isfinite(numbers).all() or min([self.clip, *self.scale]) <= 0:
            raise ValueError("A model's numbers must be finite, and its scales positive.")

    def z_scores(self, columns: Floats) -> Floats:
        return np.clip((columns - self.mean) / self.scale, -self.clip, self.clip)

    def contributions(self, evidence: Evidence, priors: Priors) -> dict[str, Floats]:
        """Each feature's term of the score."""
        terms = self.z_scores(inputs(self.features, evidence, priors)) * self.weights
        return dict(zip(self.features, terms.T, strict=True))

    def score(self, evidence: Evidence, priors: Priors) -> Floats:
        # Not a matrix product, whose rounding can depend on a row's place in the batch.
        terms = self.z_scores(inputs(self.features, evidence, priors)) * self.weights
        total: Floats = terms.sum(axis=1)
        return total

    def probability(self, scores: Floats) -> Floats:
        slope, intercept = self.calibration
        return np.asarray((1 + np.tanh((slope * scores + intercept) / 2)) / 2)

    def to_json(self) -> dict[str, Any]:
        plain = {name: list(v) if isinstance(v, tuple) else v for name, v in asdict(self).items()}
        return {"format": FORMAT, **plain}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "LinearModel":
        check_format(stored, FORMAT, "models")
        lists = ("features", "mean", "scale", "weights", "calibration")
        columns: dict[str, Any] = {name: tuple(stored[name]) for name in lists}
        return cls(**columns, trained=stored["trained"], clip=stored["clip"])


def starter_model(ranker: "Ranker | str", evidence: Evidence, priors: Priors) -> LinearModel:
    """The cold start: the ranker's starter weights, on features z-scored over `evidence`."""
    from tagging.ranking.rankers import learned_ranker  # rankers.py imports this module

    learned = learned_ranker(ranker)
    return starter_on(learned, inputs(learned.features, evidence, priors), priors)


def starter_on(ranker: "LearnedRanker", columns: Floats, priors: Priors) -> LinearModel:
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
        clip=ranker.clip,
    )
