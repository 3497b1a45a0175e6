"""What an evaluation finds. docs/evaluation.md describes each field."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

FORMAT = 1

# What the intervals take to be drawn by chance. No new result has "groups": see `interval_kind`.
IntervalKind = Literal["members", "movies and members", "movies", "groups"]


@dataclass(frozen=True)
class Interval:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class RankerResult:
    status: Literal["scored", "untrained", "no data"]
    note: str
    item_top_n: float | None = None
    overall_top: float | None = None
    class_acc: float | None = None
    gain: Interval | None = None
    metrics: dict[str, Interval] | None = None
    gains: dict[str, Interval] | None = None
    shared_loss: Interval | None = None
    starter_gain: Interval | None = None
    uses_thumbs: bool = False
    # The share of the most tagged movies on which two of its first three say the same.
    repeats: float | None = None


@dataclass(frozen=True)
class Agreement:
    a: str
    b: str
    pearson: float | None
    spearman: float | None


@dataclass(frozen=True)
class FeatureResult:
    coverage: float
    top_tags: list[str]


@dataclass(frozen=True)
class SelectionStep:
    feature: str
    roc_area: float
    item_top_n: float


@dataclass(frozen=True)
class Evaluation:
    group: str
    min_tags: int
    seed: int
    shuffles: int
    groups: int
    ratings: int
    valuable_share: float
    rankers: dict[str, RankerResult]
    agreement: list[Agreement]
    features: dict[str, FeatureResult]
    forward_selection: list[SelectionStep]
    members: int
    intervals: IntervalKind
    repeats_movies: int

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}


def interval_kind(stored: dict[str, Any]) -> IntervalKind:
    """The kind of a stored result's intervals. One that names none resampled its groups."""
    kind: IntervalKind = stored.get("intervals", "groups")
    return kind
