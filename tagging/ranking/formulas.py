"""The formulas of the features, for tag t on movie m and viewer u. Each works on whole arrays."""

from typing import TypeVar

import numpy as np

from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.priors import Prior, Priors

Count = TypeVar("Count", float, Floats)

# A member has this many votes for each tag, which their applications of it share.
VOTES = 10


def smoothed(ups: Count, thumbs: Count, prior: Prior) -> Count:
    """The posterior mean of a proportion: (ups + a) / (thumbs + a + b)."""
    return (ups + prior.a) / (thumbs + prior.a + prior.b)


def tag_share(e: Evidence, priors: Priors) -> Floats:
    """The share of m's applications that are of t."""
    return smoothed(e.item_apps, e.movie_apps, priors.tag_share)


def avg_fraction_items_tagged(e: Evidence, priors: Priors) -> Floats:
    """The share of their tagged movies that carry t, averaged over the members who applied it."""
    return _or(e.avg_fraction, priors.avg_fraction.mean)


def apps_per_item(e: Evidence, priors: Priors) -> Floats:
    """Applications of t over movies with t."""
    return e.tag_apps / np.maximum(e.tag_items, 1)


def global_avg(e: Evidence, priors: Priors) -> Floats:
    """The share of thumbs on t that are up."""
    return smoothed(e.tag_ups, e.tag_thumbs, priors.tag)


def global_app_avg(e: Evidence, priors: Priors) -> Floats:
    """The share of thumbs on t for m that are up."""
    return smoothed(e.item_ups, e.item_thumbs, priors.item_tag)


def user_avg(e: Evidence, priors: Priors) -> Floats:
    """The share of u's thumbs on t that are up."""
    return smoothed(e.user_ups, e.user_thumbs, priors.user_tag)


def mean_user_avg(user_avg_sum: Floats, raters: Floats, priors: Priors) -> Floats:
    return np.where(raters > 0, user_avg_sum / np.maximum(raters, 1), priors.user_tag.mean)


def normalized_global_avg(e: Evidence, priors: Priors) -> Floats:
    """user-avg, averaged over the members who thumbed t, so that each counts once."""
    return mean_user_avg(e.user_avg_sum, e.tag_raters, priors)


def reputation(e: Evidence, priors: Priors) -> Floats:
    """The mean normalized-global-avg of a member's tags, averaged over the members who applied t."""
    return _or(e.reputation, priors.user_tag.mean)


def hierarchical_value(e: Evidence, priors: Priors) -> Floats:
    """user-avg if u thumbed t; otherwise a weighted mean that favours the most specific thumbs."""
    blend = (
        4 * reputation(e, priors)
        + 2 * e.item_thumbs * global_app_avg(e, priors)
        + e.tag_thumbs * normalized_global_avg(e, priors)
    ) / (4 + 2 * e.item_thumbs + e.tag_thumbs)
    return np.where(e.user_thumbs > 0, user_avg(e, priors), blend)


def votes(e: Evidence, priors: Priors) -> Floats:
    """Applications of t to m. One counts for less if its member put t on over VOTES movies."""
    return e.item_apps * e.app_weight


def coherence(e: Evidence, priors: Priors) -> Floats:
    """How often t appears with m's other tags on other movies. The root evens out its long tail."""
    return np.sqrt(np.fmax(e.coherence, 0))


def echo(e: Evidence, priors: Priors) -> Floats:
    """How much more often than usual others repeat the tags of those who applied t to m."""
    return _or(e.echo, 0.0)


def apps_per_user(e: Evidence, priors: Priors) -> Floats:
    """How many movies each of t's users puts it on, counting VOTES at most: high for filing labels."""
    return _or(e.apps_per_user, np.minimum(e.tag_apps / np.maximum(e.tag_users, 1), VOTES))


def approval(e: Evidence, priors: Priors) -> Floats:
    """How far the members who thumbed t stand above the prior, summed and squeezed into (-1, 1).

    A sum, since a mean falls when a newcomer's first thumb up joins better-established fans.
    """
    surplus = e.user_avg_sum - e.tag_raters * priors.user_tag.mean
    return np.asarray(surplus / (np.abs(surplus) + 3))


def _or(values: Floats, default: float | Floats) -> Floats:
    return np.where(np.isnan(values), default, values)
