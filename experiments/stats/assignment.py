"""Assigning each (member, movie) pair to an arm, and checking that the arms got their shares."""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from numbers import Real
from urllib.parse import quote

ASSIGNMENT_VERSION = 1

ALARM_LEVEL = 0.001
MIN_EXPECTED = 5


def assign(
    *,
    salt: str,
    member_id: int | str,
    movie_id: int | str,
    weights: Sequence[int],
    version: int = ASSIGNMENT_VERSION,
) -> int:
    """The index of the pair's arm.

    The first 64 bits of SHA-256 of `version:salt:member:movie` are a point in [0, 1), which the
    weights cut into arms. Stored studies depend on this: a change needs a new version.
    An id is a whole number or text, and "7" gets the arm of 7.
    """
    if version != ASSIGNMENT_VERSION:
        raise ValueError(f"Assignment version {version} is unknown to this release. Upgrade TagLens.")
    if not any(weights) or min(weights) < 0:
        raise ValueError("Arm weights must not be negative, and at least one must be above zero.")
    digest = hashlib.sha256(f"{version}:{salt}:{_id(member_id)}:{_id(movie_id)}".encode()).digest()
    cuts = list(accumulate(weights))
    return bisect_right(cuts, int.from_bytes(digest[:8], "big") * cuts[-1] >> 64)


def _id(value: int | str) -> str:
    if isinstance(value, str):
        return quote(value)  # so that a colon in an id can't pass for the separator
    if not isinstance(value, Real) or not float(value % 1).is_integer():
        raise ValueError(f"An id is a whole number or text, not {value!r}.")
    return str(int(value))


@dataclass(frozen=True)
class SampleRatio:
    observed: tuple[int, ...]
    expected: tuple[float, ...]
    p_value: float

    @property
    def alarm(self) -> bool:
        return self.p_value < ALARM_LEVEL


def sample_ratio(pairs: Sequence[int], weights: Sequence[int]) -> SampleRatio | None:
    """Test each arm's number of exposed (member, movie) pairs. Don't pass thumbs, which are correlated."""
    from scipy.special import chdtrc

    if len(pairs) != len(weights) or not any(weights) or min(*pairs, *weights) < 0:
        raise ValueError("Give each arm a count and a weight, none negative and some weight above zero.")
    total = sum(pairs)
    if not total:
        return None
    shares = [weight / sum(weights) for weight in weights]
    expected = tuple(total * share for share in shares)
    if min(expected) >= MIN_EXPECTED:
        chi_square = sum((count - due) ** 2 / due for count, due in zip(pairs, expected, strict=True))
        p_value = chdtrc(len(pairs) - 1, chi_square)
    else:
        # scipy.stats is slow to import, so load it only when needed.
        from scipy.stats import binomtest

        # Chi-square gives false alarms on so few pairs, so each arm is tested exactly (Bonferroni).
        exact = (binomtest(count, total, share).pvalue for count, share in zip(pairs, shares, strict=True))
        p_value = min(1.0, len(pairs) * min(exact))
    return SampleRatio(tuple(pairs), expected, float(p_value))
