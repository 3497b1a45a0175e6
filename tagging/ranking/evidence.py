"""What is known about each candidate: the one input of every feature, on a page and in training."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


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
    # These span the site, so a job computes them. NaN means that it has not seen the candidate yet.
    avg_fraction: Floats
    reputation: Floats
    coherence: Floats
    echo: Floats  # how often others repeat the tags of those who applied t to m
