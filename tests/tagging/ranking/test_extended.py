"""The promises that `extended` makes about thumbs, whatever its weights."""

from dataclasses import replace

import numpy as np
import pytest

from tagging.ranking import PAPER, RANKERS, Community

EXTENDED = RANKERS["extended"]
APPS = [
    (user, movie, tag)
    for tag, users in {"best": 30, "good": 8, "fair": 6, "thin": 2, "odd": 1}.items()
    for user in range(users)
    for movie in (1, 2)
]
FANS = [(f"fan {n}", movie, "best", True) for n in range(20) for movie in range(2, 6)]
TAGS = ["best", "good", "fair", "thin", "odd"]


@pytest.fixture(params=range(12))
def model(request):
    starter = Community(APPS).starter(EXTENDED)
    weights = np.random.default_rng(request.param).normal(size=len(starter.weights)) * 10.0 ** (
        request.param % 4
    )
    return replace(starter, weights=tuple(weights)) if request.param else starter


def listed(thumbs, model, viewer=None, movie=1):
    return [tag for tag, _ in Community(APPS, thumbs).rank(movie, EXTENDED, viewer, model)]


@pytest.mark.parametrize("earlier", [[], [("me", 1, "best", False)], [("me", 3, "best", True)]])
def test_a_members_thumb_up_never_lowers_the_tag_for_them_on_any_movie(model, earlier):
    before, after = (
        EXTENDED.score(Community(APPS, thumbs).evidence([1, 2], ["best"] * 2, ["me"] * 2), PAPER, model)
        for thumbs in (FANS + earlier, [*FANS, *earlier, ("me", 1, "best", True)])
    )
    assert after[0] > before[0]
    assert after[1] >= before[1]


def test_a_thumb_moves_no_other_tag(model):
    thumbed = Community(APPS, [("me", 1, "best", True)]).rank(1, EXTENDED, "me", model)
    assert thumbed[1:] == [t for t in Community(APPS).rank(1, EXTENDED, "me", model) if t.tag != "best"]


def test_a_members_thumb_down_puts_even_a_favourite_last_for_them(model):
    praise = [(f"fan {n}", 1, "best", True) for n in range(20)]
    scorn = [(f"foe {n}", 1, tag, False) for n in range(20) for tag in TAGS[1:]]
    assert listed([*FANS, *praise, *scorn, ("me", 1, "best", False)], model, "me")[-1] == "best"


def test_ten_thumbs_down_on_one_movie_sink_a_tag_there(model):
    assert listed(FANS + [(f"foe {n}", 1, "best", False) for n in range(10)], model)[-1] == "best"


def test_a_tag_sunk_on_one_movie_still_leads_on_another():
    assert listed(FANS + [(f"foe {n}", 1, "best", False) for n in range(10)], None, movie=2)[0] == "best"


@pytest.mark.parametrize("thumb", [("me", 1, "best", False), ("me", 1, "odd", True)])
def test_one_thumb_does_not_rule_the_list_for_everyone(thumb):
    assert listed([thumb], None)[:3] == listed([], None)[:3] == TAGS[:3]


def test_the_papers_hierarchical_value_has_the_fault_that_extended_avoids():
    before, after = (
        dict(Community(APPS, thumbs).rank(1, "hierarchical-value", "me"))["best"]
        for thumbs in (FANS, [*FANS, ("me", 1, "best", True)])
    )
    assert after < before
