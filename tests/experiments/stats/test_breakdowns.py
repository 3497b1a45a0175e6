from datetime import UTC, datetime

import pytest

from experiments.stats import (
    Rates,
    Thumbs,
    analyse,
    busiest_share,
    by_group,
    first_per_tag,
    per_thousand_shown,
)
from tests.experiments.stats.studies import design, tallied

THUMBS = Thumbs(member=[7, 7, 7, 9, 9], arm=[0, 1, 0, 0, 1], up=[1, 0, 0, 1, 1])


@pytest.mark.parametrize(("early", "late"), [("movie", "search"), (2, 10)])
def test_precision_is_split_by_any_label_in_order(early, late):
    groups = by_group(THUMBS, [late, early, late, early, early], design())
    assert [(label, [arm.value for arm in part.arms]) for label, part in groups.items()] == [
        (early, [1.0, 0.5]),
        (late, [0.5, None]),
    ]


def test_ups_and_downs_are_counted_per_thousand_shown():
    rates = per_thousand_shown(analyse(THUMBS, design(3)), [500, 4000, 0])
    assert rates == (Rates(0, 500, 4.0, 2.0), Rates(1, 4000, 0.25, 0.25), Rates(2, 0, None, None))


def test_every_arm_needs_its_count_of_tags_shown():
    with pytest.raises(ValueError, match="2 arms"):
        per_thousand_shown(analyse(THUMBS, design()), [500])


def test_the_busiest_raters_share_is_of_all_thumbs():
    assert [busiest_share(THUMBS, 1), busiest_share(THUMBS), busiest_share(tallied())] == [0.6, 1.0, None]


@pytest.mark.parametrize("moment", [float, lambda day: datetime(2026, 1, day, tzinfo=UTC)])
def test_only_a_members_earliest_thumb_on_a_tag_is_kept_whatever_its_arm(moment):
    first = first_per_tag(THUMBS, tag=[5, 5, 6, 5, 5], time=[moment(day) for day in (3, 2, 9, 4, 4)])
    assert [(arm.ups, arm.thumbs) for arm in analyse(first, design()).arms] == [(1, 2), (0, 1)]
