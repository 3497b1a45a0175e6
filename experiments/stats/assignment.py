"""Which arm a (member, movie) pair belongs to. Pages import this, so it needs the standard library only."""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

__all__ = ["ASSIGNMENT_VERSION", "assign"]

ASSIGNMENT_VERSION = 1


def assign(
    *, salt: str, member_id: int, movie_id: int, weights: Sequence[int], version: int = ASSIGNMENT_VERSION
) -> int:
    """The index of the pair's arm.

    The first 64 bits of SHA-256 of `version:salt:member:movie` are a point in [0, 1), which the
    weights cut into arms. Stored studies depend on this: a change needs a new version.
    """
    if version != ASSIGNMENT_VERSION:
        raise ValueError(f"Assignment version {version} is unknown to this release. Upgrade TagLens.")
    if not any(weights) or min(weights) < 0:
        raise ValueError("Arm weights must not be negative, and at least one must be above zero.")
    digest = hashlib.sha256(f"{version}:{salt}:{member_id:d}:{movie_id:d}".encode()).digest()
    cuts = list(accumulate(weights))
    return bisect_right(cuts, int.from_bytes(digest[:8], "big") * cuts[-1] >> 64)
