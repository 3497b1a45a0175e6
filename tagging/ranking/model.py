"""A learned ranker's model: a weighted sum of z-scored features, and its calibration."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.features import FEATURES, inputs
from tagging.ranking.priors import Priors, check_format
from tagging.ranking.text_prior import TextPrior

FORMAT = 2  # format 1 had no text prior
_LISTS = ("features", "mean", "scale", "weights", "calibration")


@dataclass(frozen=True)
class LinearModel:
    features: tuple[str, ...]
    mean: tuple[float, ...]
    scale: tuple[float, ...]
    weights: tuple[float, ...]
    calibration: tuple[float, float] = (1.0, 0.0)  # slope and intercept of the log-odds
    trained: bool = False
    clip: float = 3.0
    text_prior: TextPrior | None = None  # gives the feature `wording`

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
        return dict(zip(self.features, self._terms(evidence, priors).T, strict=True))

    def score(self, evidence: Evidence, priors: Priors) -> Floats:
        # Not a matrix product, whose rounding can depend on a row's place in the batch.
        total: Floats = self._terms(evidence, priors).sum(axis=1)
        return total

    def _terms(self, evidence: Evidence, priors: Priors) -> Floats:
        columns = inputs(self.features, evidence, priors)
        if self.text_prior:
            columns[:, self.features.index("wording")] = self.text_prior.predict(evidence.tag_text)
        return np.asarray(self.z_scores(columns) * self.weights)

    def log_odds(self, evidence: Evidence, priors: Priors) -> Floats:
        slope, intercept = self.calibration
        return slope * self.score(evidence, priors) + intercept

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            **{name: list(getattr(self, name)) for name in _LISTS},
            "trained": self.trained,
            "clip": self.clip,
            "text_prior": self.text_prior and self.text_prior.to_text(),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "LinearModel":
        if stored.get("format") != 1:
            check_format(stored, FORMAT, "models")
        columns: dict[str, Any] = {name: tuple(stored[name]) for name in _LISTS}
        text_prior = TextPrior.from_text(stored["text_prior"]) if stored.get("text_prior") else None
        return cls(**columns, trained=stored["trained"], clip=stored["clip"], text_prior=text_prior)
