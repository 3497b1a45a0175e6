"""What is known about each candidate tag. Every feature reads only this, on a page and in training."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Objects = NDArray[np.object_]

# An optional field that is not given has its `fill` for every candidate.
_NOT_GIVEN: Any = None


@dataclass(frozen=True)
class Evidence:
    """Equal-length arrays with one entry per candidate: tag t on movie m, seen by viewer u."""

    # The tag on this movie.
    item_apps: Floats
    item_ups: Floats
    item_thumbs: Floats
    noise: Floats  # a stable hash of (m, t) in [0, 1)
    # The movie.
    movie_apps: Floats
    # The tag, over all movies.
    tag_apps: Floats
    tag_users: Floats
    tag_items: Floats
    tag_searches: Floats
    tag_search_users: Floats
    tag_ups: Floats
    tag_thumbs: Floats
    tag_raters: Floats
    user_avg_sum: Floats  # user-avg, summed over the members who thumbed t
    words: Floats
    letters: Floats
    # The viewer's thumbs on t: over all movies, and on this one (1, -1 or 0).
    user_ups: Floats
    user_thumbs: Floats
    user_rating: Floats
    # The refresh computes these from the whole site. NaN means that it has not seen the candidate yet.
    avg_fraction: Floats
    reputation: Floats
    coherence: Floats
    echo: Floats  # how often others repeat the tags of those who applied t to m
    # The candidate itself.
    movie_id: Objects = field(default=_NOT_GIVEN, metadata={"fill": None})
    tag_text: Objects = field(default=_NOT_GIVEN, metadata={"fill": ""})  # t's key, so in lower case
    # The refresh computes these too, for `concise`.
    favour: Floats = field(
        default=_NOT_GIVEN, metadata={"fill": 0.0}
    )  # the log-odds that all thumbs on t add
    filing: Floats = field(default=_NOT_GIVEN, metadata={"fill": 0.0})  # 1 if t is a filing label
    # The keys of t's near-duplicates on m, one on each line.
    repeats: Objects = field(default=_NOT_GIVEN, metadata={"fill": ""})
    apps_per_user: Floats = field(default=_NOT_GIVEN, metadata={"fill": np.nan})
    # The mean weight of t's applications to m, and of its thumbs there.
    app_weight: Floats = field(default=_NOT_GIVEN, metadata={"fill": 1.0})
    up_weight: Floats = field(default=_NOT_GIVEN, metadata={"fill": 1.0})
    down_weight: Floats = field(default=_NOT_GIVEN, metadata={"fill": 1.0})
    # A model fills this in from its own text prior.
    wording: Floats = field(default=_NOT_GIVEN, metadata={"fill": 0.0})

    def __post_init__(self) -> None:
        for column in fields(self):
            if getattr(self, column.name) is _NOT_GIVEN:
                fill = column.metadata["fill"]
                kind = float if isinstance(fill, float) else object
                object.__setattr__(self, column.name, np.full(len(self.noise), fill, kind))

    def only(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Evidence":
        return Evidence(*(getattr(self, column.name)[rows] for column in fields(self)))

    __getitem__ = only


def joined(parts: Sequence[Evidence]) -> Evidence:
    return Evidence(
        *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(Evidence))
    )


def text_columns(keys: Sequence[str]) -> dict[str, Any]:
    """The fields of Evidence that follow from the tags' text."""
    return {
        "tag_text": objects(keys),
        "words": np.array([len(key.split()) for key in keys], dtype=np.float64),
        "letters": np.array([len(key) for key in keys], dtype=np.float64),
    }


def objects(values: Sequence[Hashable]) -> Objects:
    # np.array would unpack an id that is a tuple.
    return np.fromiter(values, dtype=object, count=len(values))
