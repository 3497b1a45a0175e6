"""The features that depend on the whole site, so that no single event can keep them up to date."""

from typing import NamedTuple

import numpy as np

from tagging.ranking.events.combinations import Combinations, mean, total
from tagging.ranking.events.records import Flags, Ints
from tagging.ranking.evidence import Floats
from tagging.ranking.formulas import smoothed
from tagging.ranking.priors import Priors

# A member's record counts for half once it has this many applications.
_ECHO_STRENGTH = 10
# And a tag's thumbs once they come from this many members.
_FAVOUR_STRENGTH = 10


class Taggers(NamedTuple):
    """Each member's record, by their code."""

    applications: Floats
    repeated: Floats  # those that another member made too
    movies: Floats
    liking: Floats  # the mean normalized-global-avg of their distinct tags


def taggers(
    user_tags: Combinations, user_items: Combinations, pair_apps: Floats, normalized_global_avg: Floats
) -> Taggers:
    """From all of some members' applications. `pair_apps` has, for each, those of its (movie, tag)."""
    user = user_tags.left[user_tags.of_event]
    return Taggers(
        applications=total(user, 0),
        repeated=total(user, 0, _is_repeated(pair_apps)),
        movies=total(user_items.left, 0),
        liking=mean(user_tags.left, 0, normalized_global_avg[user_tags.right]),
    )


def avg_fraction(user_tags: Combinations, members: Taggers, tags: int, priors: Priors) -> Floats:
    """For each tag, the mean over its appliers of (their movies with it) / (their tagged movies)."""
    tagged = members.movies[user_tags.left]
    return mean(user_tags.right, tags, smoothed(user_tags.count, tagged, priors.avg_fraction))


def reputation(user_tags: Combinations, members: Taggers, tags: int) -> Floats:
    """For each tag, the mean over its appliers of the mean normalized-global-avg of their distinct tags."""
    return mean(user_tags.right, tags, members.liking[user_tags.left])


def favour(rated: Combinations, ups: Floats, tags: int) -> Floats:
    """For each tag, how much more often its raters thumb it up than other tags' raters do theirs.

    Each rater counts once. The lead is cut by one, the most that a member can give, so it takes several.
    """
    raters, liking = total(rated.right, tags), total(rated.right, tags, ups / rated.count)
    all_raters, all_liking = len(rated), (ups / rated.count).sum()
    usual = (np.maximum(all_liking - liking, 0) + 1) / (np.maximum(all_raters - raters, 0) + 2)
    lead = liking - raters * usual
    # Rounded, or each thumb would move every other tag by a hair.
    return np.asarray(np.round((lead - lead.clip(-1, 1)) / (raters + _FAVOUR_STRENGTH), 3))


def echo(user: Ints, pairs: Combinations, members: Taggers) -> Floats:
    """For each (movie, tag), how much more than usual its appliers' other applications are repeated."""
    usual = members.repeated.sum() / max(members.applications.sum(), 1)
    others = members.applications[user] - 1
    repeated = members.repeated[user] - _is_repeated(pairs.count[pairs.of_event])
    return pairs.sum((repeated - usual * others) / (others + _ECHO_STRENGTH)) / pairs.count


def coherence(pairs: Combinations, movies_with: Floats, wanted: Ints | None = None) -> Floats:
    """For each (movie, tag), its mean cosine with the movie's other tags, weighted by log1p(applications).

    A tag's vector marks the other movies that carry it. One tag's co-occurrences are counted at a time,
    so memory stays linear in the number of pairs. `movies_with` counts each tag's movies on the whole site:
    if `pairs` has fewer, they are taken for a sample. Tags that are not `wanted` get 0.
    """
    movie, tag = pairs.left, pairs.right
    given = np.bincount(tag, minlength=len(movies_with))
    inverse_norm = np.where(movies_with > 1, 1 / np.sqrt(np.maximum(movies_with - 1, 1)), 0.0)
    weight = np.log1p(pairs.count)
    pull = weight * inverse_norm[tag]
    sizes = np.bincount(movie)
    starts = np.cumsum(sizes) - sizes
    by_tag, ends = np.argsort(tag, kind="stable"), np.cumsum(given)
    together, sums = np.zeros(len(given)), np.zeros(len(pairs))
    for t in np.flatnonzero(given > 1) if wanted is None else wanted[given[wanted] > 1]:
        own = by_tag[ends[t] - given[t] : ends[t]]
        neighbours, offsets = _ranges(starts[movie[own]], sizes[movie[own]])
        others = tag[neighbours]
        np.add.at(together, others, 1.0)
        together[t] = 1  # less the movie itself, that leaves nothing: a tag is not its own company
        sums[own] = np.add.reduceat((together[others] - 1) * pull[neighbours], offsets)
        together[others] = 0
    sums *= ((movies_with - 1) / np.maximum(given - 1, 1))[tag]
    others_weight = total(movie, 0, weight)[movie] - weight
    cosines: Floats = sums * inverse_norm[tag] / np.where(sizes[movie] > 1, others_weight, 1.0)
    return cosines


def _is_repeated(pair_apps: Floats) -> Flags:
    return pair_apps > 1


def _ranges(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """The ranges end to end, and where each begins in the result."""
    offsets = np.cumsum(sizes) - sizes
    return np.repeat(starts - offsets, sizes) + np.arange(offsets[-1] + sizes[-1]), offsets
