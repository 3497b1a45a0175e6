"""The result of an evaluation, whose JSON has the same field names, and its table of held-out scores."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any, Literal

from tagging.ranking.evaluation.folds import Folds, Prediction
from tagging.ranking.evidence import Floats
from tagging.ranking.learning.labels import KINDS
from tagging.ranking.metrics import METRICS

FORMAT = 1

# What the intervals treat as sampled.
IntervalKind = Literal["members", "movies and members", "movies"]


@dataclass(frozen=True)
class Interval:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class RankerResult:
    """One ranker's figures. All are None if its status is "no data"."""

    status: Literal["scored", "untrained", "no data"]  # "untrained" if starter weights had to be scored
    note: str  # the reason for that status, or which features had no data
    item_top_n: float | None = None
    overall_top: float | None = None
    class_acc: float | None = None
    gain: Interval | None = None  # its item-top-3 minus the baseline's
    metrics: dict[str, Interval] | None = None
    gains: dict[str, Interval] | None = None
    shared_loss: Interval | None = None  # the item-top-3 lost when only first applications count
    starter_gain: Interval | None = None  # a learned ranker's gain before any training
    uses_thumbs: bool = False
    repeats: float | None = None  # the share of the most tagged movies with near-duplicates in the top three

    def row(self) -> dict[str, Any]:
        intervals = {metric: (self.metrics or {}).get(metric) for metric in METRICS} | {"gain": self.gain}
        row: dict[str, Any] = {}
        for name, found in intervals.items():
            row |= zip(
                (name, f"{name}_low", f"{name}_high"), astuple(found) if found else [None] * 3, strict=True
            )
        return row | {"repeats": self.repeats, "status": self.status, "note": self.note}


@dataclass(frozen=True)
class Agreement:
    """Correlations of metrics `a` and `b`. None if one is constant, or there are under three rankers."""

    a: str
    b: str
    pearson: float | None
    spearman: float | None


@dataclass(frozen=True)
class FeatureResult:
    coverage: float  # the share of scored tags on which the feature has data
    top_tags: list[str]  # empty if it has no data, or depends on the viewer


@dataclass(frozen=True)
class SelectionStep:
    feature: str
    roc_area: float  # the score that chose it, on all labels
    item_top_n: float  # when each fold selects this many features for itself


@dataclass(frozen=True)
class Evaluation:
    group: str
    min_tags: int
    seed: int
    shuffles: int
    groups: int  # those that were scored
    ratings: int  # labels of every kind
    valuable_share: float
    rankers: dict[str, RankerResult]
    agreement: list[Agreement]
    features: dict[str, FeatureResult]
    forward_selection: list[SelectionStep]
    members: int  # who rated the scored groups
    intervals: IntervalKind
    repeats_movies: int  # how many movies each ranker's `repeats` is a share of
    labels: dict[str, int]  # how many came from a "survey" (or an import), a "panel" and "thumbs" on pages

    def rows(self) -> list[dict[str, Any]]:
        """A flat row for each ranker, best first, as for `pandas.DataFrame`. `gain` is in item-top-3."""
        rankers = sorted(self.rankers.items(), key=lambda each: -(each[1].item_top_n or 0))
        return [{"ranker": name, **result.row()} for name, result in rankers]

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}


@dataclass(frozen=True)
class HeldOutScores:
    """Each label's features, and the score that each ranker gave it without having trained on it."""

    folds: Folds
    features: Mapping[str, Floats]  # those that the evaluation had, installed ones included
    predictions: Mapping[str, Sequence[Prediction]]  # for each ranker, one for each shuffle

    @property
    def header(self) -> list[str]:
        return list(self._columns(0))

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """A row for each label in each shuffle of the folds."""
        for shuffle in range(len(self.folds.seeds)):
            yield from zip(*self._columns(shuffle).values(), strict=True)

    def _columns(self, shuffle: int) -> dict[str, list[Any]]:
        folds, labels = self.folds, self.folds.labels
        predicted = {name: each[shuffle] for name, each in self.predictions.items()}
        return {
            "shuffle": [shuffle + 1] * len(labels),
            "fold": (folds.split(folds.seeds[shuffle]) + 1).tolist(),
            "group": (folds.group_of_label + 1).tolist(),
            "scored": folds.is_scored.astype(int).tolist(),
            "member": (labels.user + 1).tolist(),
            "movieId": labels.evidence.movie_id.tolist(),
            "tag": labels.evidence.tag_text.tolist(),
            "rating": [_cell(stars) for stars in labels.stars.tolist()],
            "valuable": labels.valuable.astype(int).tolist(),
            "kind": [KINDS[kind] for kind in labels.kind],
            **{f"feature:{name}": values.tolist() for name, values in self.features.items()},
            **{f"score:{name}": each.scores.tolist() for name, each in predicted.items()},
            **{f"verdict:{name}": each.verdicts.astype(int).tolist() for name, each in predicted.items()},
        }


def _cell(stars: float) -> float | None:
    return None if math.isnan(stars) else int(stars) if stars.is_integer() else stars
