"""What an evaluation finds. docs/evaluation.md describes each field."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

FORMAT = 1


@dataclass(frozen=True)
class Estimate:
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
    gain: Estimate | None = None
    metrics: dict[str, Estimate] | None = None
    gains: dict[str, Estimate] | None = None
    shared_loss: Estimate | None = None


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

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}
