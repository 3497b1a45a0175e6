"""Breaking ties by a hash, so that equal scores always come in the same order."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from tagging.ranking.evidence import Floats

Hashes = NDArray[np.uint64]

# A counter moved up and down a million times drifts by far less than this.
_DECIMALS = 9


def noise(movie_ids: Sequence[Hashable], tag_keys: Sequence[str]) -> Floats:
    """A number in [0, 1) for each (movie, tag), the same in every process and release."""
    return mix(hashes(movie_ids), hashes(tag_keys))


def order(scores: Floats, noise: Floats) -> NDArray[np.intp]:
    """The candidates' indices, best first."""
    return np.lexsort((-np.asarray(noise), -rounded(scores)))


def by_group(group: NDArray[np.int64], scores: Floats, noise: Floats) -> dict[int, list[int]]:
    """The indices of each group's candidates, such as each movie's, best first."""
    best_first = order(scores, noise)
    rows = best_first[np.argsort(group[best_first], kind="stable")]
    keys, starts = np.unique(group[rows], return_index=True)
    return dict(zip(keys.tolist(), (each.tolist() for each in np.split(rows, starts)[1:]), strict=True))


def rounded(scores: Floats) -> Floats:
    """Scores rounded so that those which differ only by floating-point error are equal."""
    return np.round(scores, _DECIMALS)


def hashes(values: Sequence[Hashable]) -> Hashes:
    return np.frombuffer(b"".join(map(_digest, values)), dtype="<u8")


@lru_cache(2**16, typed=True)
def _digest(value: Hashable) -> bytes:
    return blake2b(str(value).encode(errors="replace"), digest_size=8).digest()


def mix(movies: Hashes, tags: Hashes) -> Floats:
    """Two hashes as one uniform number, by SplitMix64's finaliser."""
    bits = movies * np.uint64(0x9E3779B97F4A7C15) + tags
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray((bits ^ (bits >> np.uint64(31))) >> np.uint64(11), dtype=np.float64) / 2.0**53
