"""The sample-ratio check: did the arms get the shares that their weights promise?"""

from collections.abc import Sequence
from dataclasses import dataclass

ALARM_LEVEL = 0.001
MIN_EXPECTED = 5


@dataclass(frozen=True)
class SampleRatio:
    observed: tuple[int, ...]
    expected: tuple[float, ...]
    p_value: float

    @property
    def alarm(self) -> bool:
        return self.p_value < ALARM_LEVEL


def sample_ratio(pairs: Sequence[int], weights: Sequence[int]) -> SampleRatio | None:
    """Test each arm's number of exposed (member, movie) pairs. Never pass thumbs: they come in bursts."""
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
        # Only here, since importing scipy.stats takes longer than the rest of a dashboard.
        from scipy.stats import binomtest

        # Chi-square would cry wolf on so few pairs, so each arm is tested exactly (Bonferroni).
        exact = (binomtest(count, total, share).pvalue for count, share in zip(pairs, shares, strict=True))
        p_value = min(1.0, len(pairs) * min(exact))
    return SampleRatio(tuple(pairs), expected, float(p_value))
