"""Small studies for the tests of the statistics."""

import numpy as np

from experiments.stats import Design, Phase, Thumbs


def design(arms=2, phase=Phase.FINISHED):
    return Design(arms=arms, planned_raters=200, phase=phase)


def tallied(*members):
    """Each member is a list of (ups, thumbs), one for each arm."""
    rows = [
        (member, arm, i < ups)
        for member, arms in enumerate(members)
        for arm, (ups, thumbs) in enumerate(arms)
        for i in range(thumbs)
    ]
    member, arm, up = zip(*rows, strict=True) if rows else ((), (), ())
    return Thumbs(member=member, arm=arm, up=up)


def drawn(precisions, raters=200, size=6000, seed=0):
    """Skewed raters, so that the lightest have no thumb in some arms."""
    rng = np.random.default_rng(seed)
    member, arm = (raters ** rng.random(size)).astype(int), rng.integers(len(precisions), size=size)
    leniency = rng.uniform(-0.1, 0.1, raters)
    return Thumbs(member=member, arm=arm, up=rng.random(size) < np.take(precisions, arm) + leniency[member])
