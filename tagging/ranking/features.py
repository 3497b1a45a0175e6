"""Each feature of tag t on movie m for viewer u, as a formula on arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Literal, TypeVar

import numpy as np

from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.priors import Prior, Priors

Count = TypeVar("Count", float, Floats)
Source = Literal["applications", "searches", "thumbs"]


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
    """user-avg if u thumbed t; else a blend that leans on the most specific thumbs there are."""
    blend = (
        4 * reputation(e, priors)
        + 2 * e.item_thumbs * global_app_avg(e, priors)
        + e.tag_thumbs * normalized_global_avg(e, priors)
    ) / (4 + 2 * e.item_thumbs + e.tag_thumbs)
    return np.where(e.user_thumbs > 0, user_avg(e, priors), blend)


def coherence(e: Evidence, priors: Priors) -> Floats:
    """How often t keeps company with m's other tags on other movies."""
    return _or(e.coherence, 0.0)


def echo(e: Evidence, priors: Priors) -> Floats:
    """How much more often than usual others repeat the tags of those who applied t to m."""
    return _or(e.echo, 0.0)


def apps_per_user(e: Evidence, priors: Priors) -> Floats:
    """Applications of t over members who applied it: high for one member's filing labels."""
    return e.tag_apps / np.maximum(e.tag_users, 1)


def approval(e: Evidence, priors: Priors) -> Floats:
    """How far the members who thumbed t stand above the prior, summed and squeezed into (-1, 1).

    A sum, since a mean falls when a newcomer's first thumb up joins better-established fans.
    """
    surplus = e.user_avg_sum - e.tag_raters * priors.user_tag.mean
    return np.asarray(surplus / (np.abs(surplus) + 3))


@dataclass(frozen=True)
class Feature:
    formula: Callable[[Evidence, Priors], Floats]
    scale: float  # a usual spread after the log, for use until a site's own is known
    direction: int = 1  # -1 where lower is better
    log: bool = False
    source: Source = "applications"


FEATURES: dict[str, Feature] = {
    "random": Feature(lambda e, _: e.noise, 0.3),
    "num-item-apps": Feature(lambda e, _: e.item_apps, 0.7, log=True),
    "num-apps": Feature(lambda e, _: e.tag_apps, 2.0, log=True),
    "num-users": Feature(lambda e, _: e.tag_users, 1.5, log=True),
    "num-searches": Feature(lambda e, _: e.tag_searches, 2.0, log=True, source="searches"),
    "num-search-users": Feature(lambda e, _: e.tag_search_users, 1.5, log=True, source="searches"),
    "tag-share": Feature(tag_share, 0.05),
    "avg-fraction-items-tagged": Feature(avg_fraction_items_tagged, 0.05, direction=-1),
    "apps-per-item": Feature(apps_per_item, 0.3, log=True),
    "num-tag-words": Feature(lambda e, _: e.words, 1.0, direction=-1),
    "tag-length": Feature(lambda e, _: e.letters, 0.5, log=True),
    "global-avg": Feature(global_avg, 0.2, source="thumbs"),
    "global-app-avg": Feature(global_app_avg, 0.2, source="thumbs"),
    "user-avg": Feature(user_avg, 0.2, source="thumbs"),
    "user-rating": Feature(lambda e, _: e.user_rating, 0.4, source="thumbs"),
    "normalized-global-avg": Feature(normalized_global_avg, 0.15, source="thumbs"),
    "reputation": Feature(reputation, 0.1, source="thumbs"),
    "hierarchical-value": Feature(hierarchical_value, 0.15, source="thumbs"),
    "coherence": Feature(coherence, 0.08),
    "echo": Feature(echo, 0.15),
    "apps-per-user": Feature(apps_per_user, 0.8, direction=-1, log=True),
    "approval": Feature(approval, 0.3, source="thumbs"),
}


def inputs(names: Sequence[str], evidence: Evidence, priors: Priors) -> Floats:
    """A column for each named feature, as a model reads it: heavy-tailed counts go through log1p."""
    columns = np.empty((len(evidence.noise), len(names)))
    for column, name in zip(columns.T, names, strict=True):
        values = FEATURES[name].formula(evidence, priors)
        column[:] = np.log1p(values) if FEATURES[name].log else values
    return columns


def no_data(names: Sequence[str], priors: Priors) -> Floats:
    """The inputs for a tag about which nothing is known."""
    row: Floats = inputs(names, _UNKNOWN_TAG, priors)[0]
    return row


def has_data(names: Sequence[str], evidence: Evidence, priors: Priors) -> Floats:
    """Like `inputs`, with 1 where the feature differs from its no-data value and 0 elsewhere."""
    return (np.abs(inputs(names, evidence, priors) - no_data(names, priors)) > 1e-9).astype(np.float64)


def _or(values: Floats, default: float) -> Floats:
    return np.where(np.isnan(values), default, values)


_SITE_WIDE = ("avg_fraction", "reputation", "coherence", "echo")
_UNKNOWN_TAG = Evidence(
    **{field.name: np.full(1, np.nan if field.name in _SITE_WIDE else 0.0) for field in fields(Evidence)}
)
