"""Survey ratings in an order of their own, so that an evaluation repeats on any copy of the same data."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tagging.ranking.community import Community
from tagging.ranking.events.records import Ints, Records
from tagging.ranking.learning.labels import Labels, survey_labels


@dataclass(frozen=True)
class Survey:
    labels: Labels
    movies: list[Hashable]  # the id of each of the labels' item codes
    tags: list[str]  # the key of each of their tag codes


def ordered_survey(community: Community, ratings: Records) -> Survey:
    """The survey's labels, with movies numbered by id, tags by text, and members by what they answered.

    Folds and training draw their random numbers by these codes. A community's own codes follow the order
    of import, and members' ids differ between copies of a data set.
    """
    labels = survey_labels(community, ratings)
    items, item = _renumbered(labels.item, [str(movie) for movie in community.items])
    tags, tag = _renumbered(labels.tag, community.keys)
    answers: list[list[tuple[int, int, float]]] = [[] for _ in range(labels.user.max(initial=-1) + 1)]
    for row in np.lexsort((tag, item)).tolist():
        answers[labels.user[row]].append((item[row], tag[row], labels.stars[row]))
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
