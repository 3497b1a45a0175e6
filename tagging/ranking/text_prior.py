"""The text prior: how many stars above or below average a tag would get, judged by its letters alone."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any

import numpy as np

from tagging.ranking.evidence import Floats

# These three are part of the format of stored models.
BUCKETS = 2**15
LENGTHS = (3, 4, 5)
STEP = 0.02  # a weight is stored as one signed byte, in such steps

FILM_PRIOR = files("tagging.films") / "text_prior.txt"
_REMEMBERED_TAGS = 2**16


@dataclass(frozen=True)
class TextPrior:
    """A weight for each bucket of letter n-grams."""

    steps: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if len(self.steps) != BUCKETS:
            raise ValueError(f"A text prior has {BUCKETS} weights, not {len(self.steps)}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return TextPrior, (self.steps,)

    @classmethod
    def from_weights(cls, weights: Floats) -> "TextPrior":
        return cls(np.round(weights / STEP).clip(-127, 127).astype(np.int8).tobytes())

    @classmethod
    def from_text(cls, text: str) -> "TextPrior":
        return cls(zlib.decompress(b64decode(text)))

    def to_text(self) -> str:
        return b64encode(zlib.compress(self.steps)).decode()

    @property
    def weights(self) -> Floats:
        return np.frombuffer(self.steps, np.int8).astype(np.float64) * STEP

    def predict(self, keys: Iterable[str]) -> Floats:
        return np.fromiter(map(self._predict_one, keys), np.float64)

    @cached_property
    def _predict_one(self) -> Any:
        steps = memoryview(self.steps).cast("b")

        @lru_cache(_REMEMBERED_TAGS)
        def predict(key: str) -> float:
            buckets = ngram_buckets(key)
            return float(STEP * sum(map(steps.__getitem__, buckets)) / max(len(buckets), 1) ** 0.5)

        return predict


def ngram_buckets(key: str) -> set[int]:
    text = f" {key} ".encode(errors="replace")
    return {zlib.crc32(text[i : i + n]) % BUCKETS for n in LENGTHS for i in range(len(text) - n + 1)}


@cache
def film_prior() -> TextPrior:
    """What the shipped labels teach about English film tags. benchmarks/starter.py learns it."""
    return TextPrior.from_text(FILM_PRIOR.read_text())
