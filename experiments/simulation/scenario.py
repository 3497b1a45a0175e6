"""The size of a simulated study, and its schedule of visits. The defaults are the paper's."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from statistics import NormalDist

from tagging.errors import RefusedError

PAPER_MEMBERS = 5_695
PAPER_RATERS = 592
PAPER_DAYS = 92
PAPER_PAGE_VIEWS = 20_000

MAX_MEMBERS = 100_000
MAX_DAYS = 730
MAX_PAGE_VIEWS = 1_000_000

THUMBS_PER_SITTING = 5
# Before the launch, each rater gives this many thumbs for each one that they will give in the study.
WARM_UP_SHARE = 0.25


@dataclass(frozen=True)
class Scenario:
    members: int
    raters: int
    page_views: int
    days: int
    seed: int
    # Thumbs per rater are log-normal. These two put 366 of 592 at five or fewer, and two above 1,000.
    median_thumbs: float = 2.83
    skew: float = 2.22

    def __post_init__(self) -> None:
        _check("members", self.members, 1, MAX_MEMBERS)
        _check("raters", self.raters, 0, self.members, " (the number of members)")
        _check("page views", self.page_views, self.members, MAX_PAGE_VIEWS, " (each member views a page)")
        _check("days", self.days, 1, MAX_DAYS)

    def __str__(self) -> str:
        sizes = f"{self.members:,} members, {self.raters:,} raters, {self.page_views:,} page views"
        return f"{sizes}, seed {self.seed}"

    @classmethod
    def like_the_paper(
        cls,
        *,
        members: int = PAPER_MEMBERS,
        days: int = PAPER_DAYS,
        seed: int = 0,
        raters: int | None = None,
        page_views: int | None = None,
    ) -> "Scenario":
        """Raters and page views keep their proportion to members unless given."""
        _check("members", members, 1, MAX_MEMBERS)
        share = members / PAPER_MEMBERS
        return cls(
            members=members,
            raters=max(round(share * PAPER_RATERS), 1) if raters is None else raters,
            page_views=round(share * PAPER_PAGE_VIEWS) if page_views is None else page_views,
            days=days,
            seed=seed,
        )


def _check(name: str, value: int, low: int, high: int, why: str = "") -> None:
    if not low <= value <= high:
        raise RefusedError(f"The number of {name} must be from {low:,} to {high:,}{why}, not {value:,}.")


@dataclass(frozen=True, order=True)
class Visit:
    """One page view."""

    at: datetime
    member: int
    thumbs: int


def thumbs_per_rater(scenario: Scenario) -> list[int]:
    """Each rater's number of thumbs, busiest first. They are quantiles, so every seed has the same skew."""
    normal = NormalDist(math.log(scenario.median_thumbs), scenario.skew)
    quantiles = (1 - (rank + 0.5) / scenario.raters for rank in range(scenario.raters))
    return [max(round(math.exp(normal.inv_cdf(quantile))), 1) for quantile in quantiles]


def study_visits(scenario: Scenario, start: datetime, rng: Random) -> list[Visit]:
    """Exactly the scenario's page views, at least one for each member. The raters are the first members."""
    thumbs = thumbs_per_rater(scenario) + [0] * (scenario.members - scenario.raters)
    appetites = [rng.lognormvariate(0, 1) + count / THUMBS_PER_SITTING for count in thumbs]
    more = Counter(rng.choices(range(scenario.members), appetites, k=scenario.page_views - scenario.members))
    return sorted(
        visit
        for member, count in enumerate(thumbs)
        for visit in _visits(member, 1 + more[member], count, start, scenario.days, rng)
    )


def warm_up_visits(scenario: Scenario, start: datetime, days: int, rng: Random) -> list[Visit]:
    """Raters thumb before the launch, so that the rankers that use thumbs start with some."""
    thumbs = [round(count * WARM_UP_SHARE) for count in thumbs_per_rater(scenario)]
    return sorted(
        visit
        for member, count in enumerate(thumbs)
        for visit in _visits(member, _sittings(count), count, start, days, rng)
    )


def _visits(member: int, views: int, thumbs: int, start: datetime, days: int, rng: Random) -> list[Visit]:
    at_view = Counter(rng.choices(range(min(_sittings(thumbs), views)), k=thumbs))
    return [
        Visit(start + timedelta(seconds=rng.randrange(days * 86_400)), member, at_view[view])
        for view in range(views)
    ]


def _sittings(thumbs: int) -> int:
    return math.ceil(thumbs / THUMBS_PER_SITTING)
