"""Limits on how much one person's labels can shape what is learned for everyone."""

from collections.abc import Callable

import numpy as np

from tagging.ranking import ties
from tagging.ranking.community import Community
from tagging.ranking.events.combinations import Combinations, total
from tagging.ranking.events.records import Ints
from tagging.ranking.evidence import Floats
from tagging.ranking.learning.labels import Answers

MIN_PEOPLE = 20
MAX_SHARE = 0.02


def capped(labels: Answers, rows: Ints, weigh: Callable[[Answers], Floats]) -> Ints:
    """Drop some of these rows until nobody has a large share of them, first by count and then by weight."""
    rows = rows[_within_cap(labels.user[rows], labels.item[rows], lambda kept: np.ones(len(kept)))]
    return rows[_within_cap(labels.user[rows], labels.item[rows], lambda kept: weigh(labels[rows[kept]]))]


def with_capped_thumbs(community: Community) -> Community:
    thumbs = community.thumbs
    kept = _within_cap(thumbs.user, thumbs.item, lambda rows: np.ones(len(rows)))
    return community.with_events(community.applications, thumbs[kept], community.searches)


def count_people(labels: Answers) -> int:
    """How many people have a label that takes part in a comparison."""
    return len(np.unique(labels.user[comparison_weights(labels) > 0]))


def comparison_weights(labels: Answers) -> Floats:
    """Each label's part in the comparisons of a liked tag with a disliked one of the same movie.

    It averages about 1. A movie's only thumb down is in all of its comparisons, and so weighs more.
    """
    contest, liked = labels.contest, labels.valuable
    same_tag = Combinations(contest, labels.tag).of_event

    def opponents(group: Ints) -> Floats:
        return np.where(liked, total(group, 0, ~liked)[group], total(group, 0, liked)[group])

    against, size = opponents(contest), total(contest, 0)[contest]
    return (against - opponents(same_tag)) * size / np.maximum(2 * against * (size - against), 1)


def share_of_movie(labels: Answers) -> Floats:
    """The same weights, scaled so that each movie's add up to 1."""
    weights = comparison_weights(labels)
    return weights / np.where(weights > 0, total(labels.item, 0, weights)[labels.item], 1)


def _within_cap(person: Ints, movie: Ints, weigh: Callable[[Ints], Floats]) -> Ints:
    """The rows to keep so that nobody weighs over MAX_SHARE or, among few people, twice the average.

    A person over the cap keeps a random subset of their movies. That lowers the total, so it is repeated.
    """
    rows = np.lexsort((ties.mix(ties.hashes(person.tolist()), ties.hashes(movie.tolist())), person))
    while (weight := weigh(rows)).any():
        by_person = total(person[rows], 0, weight)
        cap = weight.sum() * max(MAX_SHARE, 2 / np.count_nonzero(by_person))
        running = np.cumsum(weight) - (np.cumsum(by_person) - by_person)[person[rows]]
        over = running > cap + 1e-6
        if not over.any():
            break
        rows = rows[~over]
    return np.sort(rows)
