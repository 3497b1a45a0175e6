import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import chi2_contingency, chisquare

from experiments.stats import assign


def arms(salt, weights):
    """A table of 150 members by 150 movies."""
    ids = range(150)
    return np.array([[assign(salt=salt, member_id=u, movie_id=m, weights=weights) for m in ids] for u in ids])


def point(salt, member, movie):
    return assign(salt=salt, member_id=member, movie_id=movie, weights=[1] * 65536)


def independent(a, b):
    return chi2_contingency(np.bincount((a * 3 + b).ravel()).reshape(3, 3)).pvalue > 0.001


# The first four digits of: printf 1:pinned:MEMBER:MOVIE | sha256sum
@pytest.mark.parametrize(
    ("member", "movie", "digits", "arm"),
    [
        (1, 1, 0x1ED9, 0),
        (1, 2, 0xCD11, 2),
        (2, 1, 0x0DE5, 0),
        (42, 858, 0xF5AF, 2),
        (5695, 86537, 0x1E61, 0),
        (123456789, 318, 0x84CB, 1),
    ],
)
def test_a_pair_keeps_its_arm_in_every_release(member, movie, digits, arm):
    assert point("pinned", member, movie) == digits
    assert assign(salt="pinned", member_id=member, movie_id=movie, weights=[1, 1, 1]) == arm


@pytest.mark.parametrize("weights", [(1, 1), (1, 1, 1), (70, 20, 10)])
def test_arms_get_the_shares_of_their_weights(weights):
    counts = np.bincount(arms("balance", weights).ravel())
    assert chisquare(counts, counts.sum() * np.array(weights) / sum(weights)).pvalue > 0.001


def test_an_arm_of_weight_zero_gets_nobody():
    assert set(arms("zero", (0, 1, 0, 1, 0)).ravel()) == {1, 3}


def test_every_member_and_every_movie_meets_every_arm():
    table = arms("meet", (1, 1, 1))
    assert all(set(line) == {0, 1, 2} for line in [*table, *table.T])


def test_experiments_and_neighbouring_ids_are_independent():
    first, second = arms("study-1", (1, 1, 1)), arms("study-2", (1, 1, 1))
    assert independent(first, second)
    assert independent(first[::2], first[1::2])
    assert independent(first[:, ::2], first[:, 1::2])


def test_digits_do_not_run_together():
    keys = [("s", 1, 234), ("s", 12, 34), ("s", 123, 4), ("s1", 2, 34), ("s:1", 2, 34), ("s", 34, 12)]
    assert len({point(*key) for key in keys}) == len(keys)


@pytest.mark.parametrize("weights", [(), (0, 0), (2, -1)])
def test_impossible_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights"):
        assign(salt="s", member_id=1, movie_id=1, weights=weights)


def test_an_unknown_version_is_refused():
    with pytest.raises(ValueError, match="version 2"):
        assign(salt="s", member_id=1, movie_id=1, weights=(1, 1), version=2)


def test_importing_the_library_loads_neither_scipy_nor_django(pytestconfig):
    code = "import sys, experiments.stats; print({'scipy', 'django'} & set(sys.modules))"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=pytestconfig.rootpath)
    assert printed.strip() == "set()"
