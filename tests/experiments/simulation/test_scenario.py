from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from experiments.simulation.scenario import Scenario, study_visits, thumbs_per_rater, warm_up_visits
from tagging.errors import RefusedError

START = datetime(2008, 4, 1, tzinfo=UTC)


def test_the_default_crowd_has_the_papers_size_and_skew():
    visits = study_visits(Scenario.like_the_paper(), START, Random(0))
    thumbs = Counter()
    for visit in visits:
        thumbs[visit.member] += visit.thumbs
    given = list((+thumbs).values())
    assert (len(visits), len(thumbs), len(given)) == (20_000, 5_695, 592)
    assert sum(count > 1_000 for count in given) == 2
    assert sum(count <= 5 for count in given) == 366
    assert sum(given) == pytest.approx(18_271, rel=0.02)
    assert visits == sorted(visits)
    assert START <= visits[0].at < START + timedelta(days=91) < visits[-1].at < START + timedelta(days=92)


@pytest.mark.parametrize(("members", "raters"), [(1, None), (5, None), (5, 0), (5, 5)])
def test_a_tiny_crowd_is_scheduled_in_full(members, raters):
    scenario = Scenario.like_the_paper(members=members, raters=raters, page_views=members, days=1)
    visits = study_visits(scenario, START, Random(0))
    assert sorted(visit.member for visit in visits) == list(range(members))
    assert sum(visit.thumbs for visit in visits) == sum(thumbs_per_rater(scenario))


def test_only_raters_come_before_the_launch():
    visits = warm_up_visits(Scenario.like_the_paper(), START, 3, Random(0))
    assert max(visit.member for visit in visits) < 592
    assert sum(visit.thumbs for visit in visits) == pytest.approx(18_271 / 4, rel=0.05)


@pytest.mark.parametrize(
    ("sizes", "named"),
    [
        ({"members": 0}, "members"),
        ({"members": 10**400}, "members"),
        ({"days": -1}, "days"),
        ({"members": 5, "raters": 6}, "raters"),
        ({"members": 5, "page_views": 4}, "page views"),
    ],
)
def test_an_impossible_size_is_refused_by_name(sizes, named):
    with pytest.raises(RefusedError, match=f"number of {named} must"):
        Scenario.like_the_paper(**sizes)
