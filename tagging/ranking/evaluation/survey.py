"""The labels as an evaluation reads them, and the table of held-out scores that it can write."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tagging.ranking import ties
from tagging.ranking.community import Community
from tagging.ranking.evaluation.folds import Folds, Prediction
from tagging.ranking.events.records import Ints, Records
from tagging.ranking.evidence import Floats
from tagging.ranking.learning.labels import KINDS, THUMBS, Labels, gather_answers, with_evidence

# With more thumbs than this, those of a random sample of the movies are the labels.
MOST_THUMBS = 50_000


@dataclass(frozen=True)
class Survey:
    labels: Labels
    movies: list[Hashable]  # the id of each of the labels' item codes
    tags: list[str]  # the key of each of their tag codes


def ordered_survey(
    community: Community,
    ratings: Records,
    kinds: Collection[str] = ("survey",),
    panel: Iterable[Hashable] = (),
    evidence_from: Community | None = None,
) -> Survey:
    """The labels of these kinds, with movies numbered by id, tags by text, and members by what they answered.

    Folds and training draw their random numbers by these codes. A community's own codes follow the order
    of import, and members' ids differ between copies of a data set.
    """
    given = gather_answers(community, ratings, panel)
    given = given[np.isin(given.kind, [KINDS.index(kind) for kind in kinds])]
    on_pages, draw = given.kind == THUMBS, ties.noise(community.items, ["\0sample"] * len(community.items))
    given = given[~on_pages | (draw[given.item] * on_pages.sum() <= MOST_THUMBS)]
    labels = with_evidence(evidence_from or community, given)
    verdict = np.where(labels.is_thumb, labels.valuable - 1, labels.stars)
    items, item = _renumbered(labels.item, [str(movie) for movie in community.items])
    tags, tag = _renumbered(labels.tag, community.keys)
    answers: list[list[tuple[int, int, float]]] = [[] for _ in range(labels.user.max(initial=-1) + 1)]
    for row in np.lexsort((tag, item)).tolist():
        answers[labels.user[row]].append((item[row], tag[row], verdict[row]))
    _, user = _renumbered(labels.user, answers)
    return Survey(
        replace(labels, user=user, item=item, tag=tag)[np.lexsort((user, tag, item))],
        [community.items[code] for code in items],
        [community.keys[code] for code in tags],
    )


def _renumbered(codes: Ints, sort_keys: Sequence[Any]) -> tuple[list[int], Ints]:
    """The distinct codes in the order of their keys, and each given code's place among them."""
    ordered = sorted(np.unique(codes).tolist(), key=sort_keys.__getitem__)
    place = np.zeros(len(sort_keys), dtype=np.int64)
    place[ordered] = np.arange(len(ordered))
    return ordered, place[codes]


@dataclass(frozen=True)
class HeldOutScores:
    """Each label's features, and the score that each ranker gave it without having trained on it."""

    survey: Survey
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
            "movieId": [self.survey.movies[code] for code in labels.item],
            "tag": [self.survey.tags[code] for code in labels.tag],
            "rating": [_cell(stars) for stars in labels.stars.tolist()],
            "valuable": labels.valuable.astype(int).tolist(),
            "kind": [KINDS[kind] for kind in labels.kind],
            **{f"feature:{name}": values.tolist() for name, values in self.features.items()},
            **{f"score:{name}": each.scores.tolist() for name, each in predicted.items()},
            **{f"verdict:{name}": each.verdicts.astype(int).tolist() for name, each in predicted.items()},
        }


def _cell(stars: float) -> float | None:
    return None if np.isnan(stars) else int(stars) if stars.is_integer() else stars
