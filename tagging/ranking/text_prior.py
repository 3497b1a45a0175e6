"""The text prior: how many stars above or below average a tag would get, judged by its letters alone."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

from tagging.ranking.events.records import Ints
from tagging.ranking.evidence import Floats

# These three are part of the format of stored models.
BUCKETS = 2**15
LENGTHS = (3, 4, 5)
STEP = 0.02  # a weight is stored as one signed byte, in such steps

FILM_PRIOR = files("tagging.films") / "text_prior.txt"
# What a byte adds to a CRC-32, by the number of bytes after it.
_CRC_OF_BYTE = np.array(
    [
        [zlib.crc32(bytes([byte]) + bytes(n)) ^ zlib.crc32(bytes(n + 1)) for byte in range(256)]
        for n in range(max(LENGTHS))
    ]
)


@dataclass(frozen=True)
class TextPrior:
    """A weight for each bucket of letter n-grams."""

    steps: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if len(self.steps) != BUCKETS:
            raise ValueError(f"A text prior has {BUCKETS} weights, not {len(self.steps)}.")

    @classmethod
    def from_weights(cls, weights: Floats) -> "TextPrior":
        return cls(np.round(weights / STEP).clip(-127, 127).astype(np.int8).tobytes())

    @classmethod
    def from_text(cls, text: str) -> "TextPrior":
        return cls(zlib.decompress(b64decode(text)))

    def to_text(self) -> str:
        return b64encode(zlib.compress(self.steps)).decode()

    @cached_property
    def weights(self) -> Floats:
        return np.frombuffer(self.steps, np.int8).astype(np.float64) * STEP

    def predict(self, keys: Iterable[str]) -> Floats:
        places: dict[str, int] = {}
        rows = [places.setdefault(key, len(places)) for key in keys]
        tag, bucket = ngram_buckets(places)
        sums, sizes = (np.bincount(tag, each, len(places)) for each in (self.weights[bucket], None))
        return np.asarray(sums / np.sqrt(np.maximum(sizes, 1)))[rows]


def ngram_buckets(keys: Iterable[str]) -> tuple[Ints, Ints]:
    """Each key's place beside each bucket that one of its n-grams falls in, sorted.

    An n-gram's bucket is its CRC-32. That is the XOR of a table's value for each byte, so all of a page's can
    be found at once, ten times faster than by `zlib`.
    """
    text = np.frombuffer("".join([f" {key} \0" for key in keys]).encode(errors="replace"), np.uint8)
    place = np.cumsum(text == 0)
    crc, found = np.zeros(len(text), np.int64), []
    for n in range(1, max(LENGTHS) + 1):
        starts = slice(max(len(text) - n + 1, 0))
        crc = crc[len(crc) - starts.stop :] ^ _CRC_OF_BYTE[n - 1][text[starts]]
        if n in LENGTHS:
            in_one_key = (place[starts] == place[n - 1 :]) & (text[starts] != 0)
            found.append((place[starts] * BUCKETS + (crc ^ zlib.crc32(bytes(n))) % BUCKETS)[in_one_key])
    pairs = np.sort(np.concatenate(found))
    return np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], BUCKETS)


@cache
def film_prior() -> TextPrior:
    """What the shipped labels teach about English film tags. benchmarks/ranking/starter.py learns it."""
    return TextPrior.from_text(FILM_PRIOR.read_text())
