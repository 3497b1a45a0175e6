"""What simulated members think of tags. It is independent of every counter, feature and score."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

# In log-odds of a thumb up. The last four are the standard deviations of the effects.
BASELINE = -0.7
TAG = 1.0
MOVIE_TAG = 0.8
MEMBER_TAG = 0.8
MEMBER = 0.6
# With labels, a tag's stars stand in for the first three. Even odds lie between two stars and three.
PER_STAR, EVEN_STARS = 1.0, 2.5

Stars = Mapping[tuple[int, str], float]  # by a movie's id and a tag's key

_NORMAL = NormalDist()


@dataclass(frozen=True)
class Taste:
    seed: int
    stars: Stars | None = None

    def has_opinion(self, movie: int, tag: str) -> bool:
        return self.stars is None or (movie, tag) in self.stars

    def liking(self, member: int, movie: int, tag: str) -> float:
        """The chance that this member, by their number in the crowd, likes the tag on the movie."""
        if not self.has_opinion(movie, tag):
            return 0
        log_odds = (
            self._shared(movie, tag)
            + MEMBER_TAG * self._effect("member-tag", member, tag)
            + MEMBER * self._effect("member", member)
        )
        return 1 / (1 + math.exp(-log_odds))

    def _shared(self, movie: int, tag: str) -> float:
        """The log-odds that all members have in common."""
        if self.stars is not None:
            return PER_STAR * (self.stars[movie, tag] - EVEN_STARS)
        return BASELINE + TAG * self._effect("tag", tag) + MOVIE_TAG * self._effect("movie-tag", movie, tag)

    def _effect(self, *names: int | str) -> float:
        """A standard normal value. It comes from a hash, so it doesn't depend on what was shown before."""
        digest = hashlib.blake2b(repr((self.seed, *names)).encode(), digest_size=6).digest()
        return _NORMAL.inv_cdf((int.from_bytes(digest) + 0.5) / 2**48)
