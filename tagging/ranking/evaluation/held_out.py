"""The table behind an evaluation, from which anyone can work out its figures again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tagging.ranking.evaluation.folds import Folds, Prediction
from tagging.ranking.evaluation.survey import Survey
from tagging.ranking.evidence import Floats


@dataclass(frozen=True)
class HeldOutScores:
    """Each rating's features, and the score that each ranker gave it without having trained on it."""

    survey: Survey
    folds: Folds
    features: Mapping[str, Floats]  # those that the evaluation had, installed ones included
    predictions: Mapping[str, Sequence[Prediction]]  # for each ranker, one for each shuffle

    @property
    def header(self) -> list[str]:
        return list(self._columns(0))

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """A row for each rating in each shuffle of the folds."""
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
            "movieId": [self.survey.movies[code] for code in labels.item],
            "tag": [self.survey.tags[code] for code in labels.tag],
            "rating": [int(stars) if stars.is_integer() else stars for stars in labels.stars.tolist()],
            "valuable": labels.valuable.astype(int).tolist(),
            **{f"feature:{name}": values.tolist() for name, values in self.features.items()},
            **{f"score:{name}": each.scores.tolist() for name, each in predicted.items()},
            **{f"verdict:{name}": each.verdicts.astype(int).tolist() for name, each in predicted.items()},
        }
