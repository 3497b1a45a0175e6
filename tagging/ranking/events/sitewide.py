"""The features that depend on the whole site, so that no single event can keep them up to date."""

from collections.abc import Iterator

import numpy as np

from tagging.ranking.events.combinations import Combinations, mean, ranges, total
from tagging.ranking.events.records import Ints
from tagging.ranking.evidence import Floats
from tagging.ranking.formulas import VOTES, smoothed
from tagging.ranking.priors import Priors

# Smoothing: a member's record gets half its full weight at this many applications.
_ECHO_STRENGTH = 10
# Added to the squared length of a tag's vector, so that one shared movie is not a perfect match.
_COHERENCE_STRENGTH = 0.5


def avg_fraction(user_tags: Combinations, user_items: Combinations, tags: int, priors: Priors) -> Floats:
    """For each tag, the mean over its appliers of (their movies with it) / (their tagged movies)."""
    tagged = total(user_items.left, 0)[user_tags.left]
    return mean(user_tags.right, tags, smoothed(user_tags.count, tagged, priors.avg_fraction))


def reputation(user_tags: Combinations, normalized_global_avg: Floats) -> Floats:
    """For each tag, the mean over its appliers of the mean normalized-global-avg of their distinct tags."""
    of_member = mean(user_tags.left, 0, normalized_global_avg[user_tags.right])
    return mean(user_tags.right, len(normalized_global_avg), of_member[user_tags.left])


def vote_weights(on_tag: Floats) -> Floats:
    """The weight of an application or thumb, given how many of them its member has on that tag."""
    return np.minimum(VOTES / on_tag, 1)


def apps_per_user(user_tags: Combinations, tags: int) -> Floats:
    return mean(user_tags.right, tags, np.minimum(user_tags.count, VOTES))


def echo(user: Ints, applied: Combinations) -> Floats:
    """For each movie tag, how much more often than usual others repeat its appliers' other applications."""
    is_repeated = applied.count[applied.of_event] > 1
    usual = is_repeated.sum() / max(len(user), 1)
    others = total(user, 0)[user] - 1
    repeated = total(user, 0, is_repeated)[user] - is_repeated
    # Rounded, or each new application would make the refresh write every row again.
    return np.round(applied.sum((repeated - usual * others) / (others + _ECHO_STRENGTH)) / applied.count, 3)


def coherence(applied: Combinations, votes: Floats) -> Floats:
    """For each movie tag, its mean cosine with the movie's other tags, weighted by log1p(votes).

    A tag's vector holds that same weight for each other movie.
    """
    movie, tag, weight = applied.left, applied.right, np.log1p(votes)
    inverse_norm = (total(tag, 0, weight**2)[tag] - weight**2 + _COHERENCE_STRENGTH) ** -0.5
    sums = _co_occurrence_sums(movie, tag, weight, weight * inverse_norm)
    others_weight = total(movie, 0, weight)[movie] - weight
    cosines = sums * inverse_norm / np.where(np.bincount(movie)[movie] > 1, others_weight, 1.0)
    return np.asarray(np.round(cosines, 6))


def _co_occurrence_sums(movie: Ints, tag: Ints, weight: Floats, values: Floats) -> Floats:
    """For each movie tag, add up the values of the movie's other tags, once for each other movie with both.

    Each time, the value is multiplied by both tags' weights on that other movie.

    Two movies that share two tags form a cycle of four rows. Each cycle is found once, from whichever of its
    movies and tags has the most rows (Chiba and Nishizeki, 1985). Starting from the tags alone would take
    time in the square of a movie's tags.
    """
    # Movies and tags are numbered together, in order of how many rows they have.
    nodes = np.r_[movie, tag + movie.max(initial=0) + 1]
    ranks = np.argsort(np.argsort(np.bincount(nodes), kind="stable"))
    movie, tag = np.split(ranks[nodes], 2)
    sums, scratch = np.zeros(len(values)), np.zeros(len(ranks))

    def sum_of_others(groups: Ints, addends: Floats) -> Floats:
        np.add.at(scratch, groups, addends)
        others = scratch[groups] - addends
        scratch[groups] = 0
        return others

    for first, second in _paths(tag, movie):
        other_movies = sum_of_others(tag[second], weight[first] * weight[second])
        np.add.at(sums, first, other_movies * values[second])
        np.add.at(sums, second, other_movies * values[first])
    for first, second in _paths(movie, tag):
        for own, other in ((first, second), (second, first)):
            np.add.at(sums, own, weight[other] * sum_of_others(movie[second], weight[other] * values[own]))
    return sums


def _paths(start: Ints, middle: Ints) -> Iterator[tuple[Ints, Ints]]:
    """For each number in `start`, the paths of two rows that lead from it through lower numbers only.

    The two rows of a path have the same `middle`. It yields the first rows and the second rows.
    """
    by_middle = np.lexsort((start, middle))
    place = np.argsort(by_middle)
    begins = np.searchsorted(middle[by_middle], middle)
    # The second rows are those that come before the first among the rows of its middle.
    sizes = place - begins
    firsts = np.flatnonzero((middle < start) & (sizes > 0))
    firsts = firsts[np.argsort(start[firsts], kind="stable")]
    for rows in np.split(firsts, np.flatnonzero(np.diff(start[firsts])) + 1):
        if len(rows) > 1:
            yield np.repeat(rows, sizes[rows]), by_middle[ranges(begins[rows], sizes[rows])]
