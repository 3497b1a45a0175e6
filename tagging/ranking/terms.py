"""A named part of a score, and the sentences that explain it to members."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from tagging.ranking.events.records import Flags
from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.priors import Priors


@dataclass(frozen=True)
class Reason:
    """A sentence for members. `when` takes one movie's tags, and returns those for which it is true.

    Without `when`, it applies to any tag that its term lifted above others.
    """

    sentence: str
    when: Callable[[Evidence, Priors], Flags] | None = None


@dataclass(frozen=True)
class Term:
    """`high` explains a tag that a high value helped, and `low` a low one. The first true reason is shown."""

    name: str
    description: str  # for staff
    _: KW_ONLY
    high: Sequence[Reason] = ()
    low: Sequence[Reason] = ()


def above_most(values: Floats) -> Flags:
    """Whether each value is higher than more than half of the others."""
    return 2 * np.searchsorted(np.sort(values), values - 1e-9) > len(values) - 1
