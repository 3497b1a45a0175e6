"""A learned ranker's model: a weighted sum of z-scored features, and its calibration."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.features import FEATURES, inputs
from tagging.ranking.priors import Priors, check_format

FORMAT = 1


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
            raise ValueError(f"This model uses features that this installation lacks: {', '.join(unknown)}.")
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
