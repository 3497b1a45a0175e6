"""Whether showing application counts beside the tags favours the arm that picks the most applied."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from experiments.stats.analysis import Design, weighted_test
from experiments.stats.estimates import Estimate
from experiments.stats.thumbs import Floats, Thumbs

MOST_APPLIED = "num-item-apps"


def lead_weights(rankers: Sequence[str]) -> Floats:
    """Each arm's weight in the lead of the most applied: its precision less the mean of the other arms'."""
    most = np.array(rankers) == MOST_APPLIED
    if most.all() or not most.any():
        raise ValueError(f"To test counts, one arm must be {MOST_APPLIED}, and another must not.")
    return np.asarray(most / most.sum() - ~most / (~most).sum())


def counts_effect(
    thumbs: Thumbs, counts_shown: ArrayLike, rankers: Sequence[str], design: Design
) -> Estimate | None:
    """The lead of the most applied with counts, less its lead without. None if there is too little data.

    It is one test, with the jackknife over participants, and always-valid if the design is.
    """
    if len(rankers) != design.arms or np.any(thumbs.arm >= design.arms):
        raise ValueError(f"Name one ranker for each of the {design.arms} arms.")
    cell = thumbs.arm + design.arms * thumbs.column("counts_shown", counts_shown).astype(bool)
    lead = lead_weights(rankers)
    return weighted_test(Thumbs(member=thumbs.rater, arm=cell, up=thumbs.up), np.r_[-lead, lead], design)


def counts_claim(headline: Estimate | None, everyone: Estimate | None) -> int:
    """1 if counts favour the most applied, -1 if they favour the others, and 0 unless both tests agree."""
    if headline and everyone and headline.significant and everyone.significant:
        return int(np.sign(headline.value)) * (headline.value * everyone.value > 0)
    return 0
