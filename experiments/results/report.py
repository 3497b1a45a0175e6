"""The types of a report, which is a study's result as one JSON value. See docs/read-a-result.md.

None stands for "not enough data".
"""

from typing import NotRequired, TypedDict


class Precision(TypedDict):
    ups: int
    thumbs: int
    raters: int
    precision: float | None
    low: float | None
    high: float | None


class ArmPrecision(Precision):
    se: float | None


class ArmResult(ArmPrecision):
    ranker: str
    weight: int


class Test(TypedDict):
    value: float
    se: float
    low: float
    high: float
    p_value: float


class Contrast(TypedDict):
    """Arm b's precision minus arm a's."""

    a: str
    b: str
    difference: float | None
    se: float | None
    low: float | None
    high: float | None
    p_value: float | None
    significant: bool | None
    tied: NotRequired[bool]  # every rater answered both arms alike
    jackknife: Test | None
    paper: Test | None


class Comparison(TypedDict):
    raters: int
    thumbs: int
    contrasts: list[Contrast]


class Part(Comparison):
    """The arms compared on some of the thumbs."""

    arms: dict[str, ArmPrecision]


class Group(Part):
    label: str


class DensityBin(Group):
    low: int
    high: int


class Verdict(TypedDict):
    outcome: str
    sentence: str
    winner: str | None


class Conclusion(Comparison):
    verdict: Verdict
    arms: dict[str, ArmResult]


class Interaction(TypedDict):
    f: float
    df: list[float]
    p_value: float


class Breakdowns(TypedDict):
    bins: list[DensityBin]
    interaction: Interaction | None
    pages: list[Group]
    positions: list[Group]
    first_thumbs: Part | None  # None for a panel
    busiest_share: dict[str, float | None]


class Shown(TypedDict):
    exposures: int
    pairs: int  # the number of assignments
    tags: int
    ups_per_1000: float | None
    downs_per_1000: float | None


class Excluded(TypedDict):
    member: str | None
    starts_at: str | None
    ends_at: str | None
    reason: str


class Health(TypedDict):
    name: str
    status: str
    message: str


class Action(TypedDict):
    at: str
    subject: str
    action: str
    reason: str


class Day(Precision):
    day: str
    arm: str
    bin: int
    density_low: int | None
    density_high: int | None


class PanelArm(TypedDict):
    tags_per_movie: float | None
    cant_tell: float | None  # the share of its answers that were "can't tell"


class TagEffect(TypedDict):
    """A tag, on the movies where only one of two arms chose it, and what it adds to their difference."""

    tag: str
    arm: str
    ups: int
    thumbs: int
    effect: float
    movies: int
    examples: list[str]  # the titles of the movies with the most answers


class TagEffects(TypedDict):
    a: str
    b: str
    tags: list[TagEffect]


class PanelResult(TypedDict):
    preregistration_sha256: str
    previous_wave: str | None
    movies_each: int
    pool_movies: int
    exclusion_rule: str
    participants: dict[str, int]  # started, finished, failed_checks, in_headline, unfinished, withdrawn
    median_minutes: float | None
    movies_judged: int  # this and the fields below cover only the headline result
    movies_passed: int
    answers: int
    arms: dict[str, PanelArm]
    telling_tags: list[TagEffects]


class OptIn(TypedDict):
    consented: int  # and have not withdrawn
    consent_version: str


class Heading(TypedDict):
    format: int
    slug: str
    name: str
    simulated: bool
    state: str
    frozen: bool
    starts_at: str
    ends_at: str
    as_of: str
    planned_raters: int
    design: str
    measures: str  # what that design measures, in a sentence


class Recruiting(TypedDict, total=False):
    panel: PanelResult
    opt_in: OptIn


class Report(Heading, Conclusion, Breakdowns, Recruiting):
    always_valid: bool
    exclusions: list[Excluded]
    without_exclusions: Conclusion | None
    shown: dict[str, Shown] | None
    health: list[Health]
    audit: list[Action]
    daily: list[Day]
