"""The table of features: for each, its formula, its scaling, and the sentences that explain it."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, Literal

import numpy as np

from tagging.ranking import formulas
from tagging.ranking.events.records import Flags
from tagging.ranking.evidence import Evidence, Floats, objects
from tagging.ranking.priors import Priors

Source = Literal["applications", "searches", "thumbs"]


@dataclass(frozen=True)
class Reason:
    """A sentence for members. `when` takes one movie's tags, and returns those for which it is true.

    Without `when`, it applies to any tag that its term lifted above others.
    """

    sentence: str
    when: Callable[[Evidence, Priors], Flags] | None = None


@dataclass(frozen=True)
class Term:
    """`high` explains a tag that a high value helped, and `low` a low one. The first true reason is shown."""

    name: str
    description: str  # for staff
    _: KW_ONLY
    high: Sequence[Reason] = ()
    low: Sequence[Reason] = ()


@dataclass(frozen=True)
class Feature(Term):
    """One number about a tag on a movie. `formula` gives it for every candidate in the evidence."""

    formula: Callable[[Evidence, Priors], Floats]
    _: KW_ONLY
    scale: float = 1.0  # its usual spread, after any log; used until the site's own is known
    direction: int = 1  # -1 where lower is better
    log: bool = False  # whether a learned ranker reads log(1 + value)
    source: Source = "applications"


class FormulaError(ValueError):
    """An installed package's feature did not give a number for each candidate."""

    def __init__(self, feature: str, problem: str) -> None:
        super().__init__(f"The feature {feature} {problem}.")
        self.feature = feature


def per_tag(function: Callable[[str], Any]) -> Callable[[Evidence, Priors], Any]:
    """A formula, or a reason's `when`, from a function of one tag's text."""

    def formula(e: Evidence, priors: Priors) -> Any:
        values = {text: function(text) for text in set(e.tag_text)}
        return np.array([values[text] for text in e.tag_text])

    return formula


def above_most(values: Floats) -> Flags:
    """Whether each value is higher than more than half of the others."""
    return 2 * np.searchsorted(np.sort(values), values - 1e-9) > len(values) - 1


# Reasons that several terms share.
_AGREED = [
    Reason(
        "More members added it to this movie than any other tag.",
        lambda e, _: (e.item_apps > np.sort(e.item_apps)[-2:][0]) & (e.item_apps > 1),
    ),
    Reason(
        "More members added it to this movie than most of its other tags.",
        lambda e, _: above_most(e.item_apps) & (e.item_apps > 1),
    ),
    Reason("Members agree on it for this movie.", lambda e, _: e.item_apps > 1),
]
_SEARCHED = [Reason("People have searched for it.", lambda e, _: e.tag_searches > 0)]
_LIKED = [
    Reason(
        "Members tend to give this tag a thumb up.",
        lambda e, _: (2 * e.tag_ups > e.tag_thumbs) & (e.tag_raters > 1),
    ),
    Reason("It has been given a thumb up.", lambda e, _: 2 * e.tag_ups > e.tag_thumbs),
    Reason(
        "It has fared better with members' thumbs than most of this movie's tags.",
        lambda e, priors: above_most(formulas.normalized_global_avg(e, priors)) & (e.tag_ups > 0),
    ),
]
YOU_LIKE = Reason("You have given this tag a thumb up before.", lambda e, _: e.user_ups > 0)
_GOOD_SOURCE = Reason(
    "It comes from members whose tags are better liked than most here.",
    lambda e, priors: above_most(formulas.reputation(e, priors)),
)
LIKED_HERE = [
    Reason("Members gave it a thumb up for this movie.", lambda e, _: e.item_ups > 1),
    Reason("It was given a thumb up for this movie.", lambda e, _: e.item_ups > 0),
]

_TABLE = (
    Feature("random", "Shows tags in an arbitrary but steady order.", lambda e, _: e.noise, scale=0.3),
    Feature(
        "num-item-apps",
        "Prefers tags that many members applied to this movie.",
        lambda e, _: e.item_apps,
        scale=0.7,
        log=True,
        high=_AGREED,
    ),
    Feature(
        "num-apps",
        "Prefers tags applied most often across the site.",
        lambda e, _: e.tag_apps,
        scale=2.0,
        log=True,
        high=[Reason("Across the site it is used more often than some of this movie's other tags.")],
    ),
    Feature(
        "num-users",
        "Prefers tags that many members have used.",
        lambda e, _: e.tag_users,
        scale=1.5,
        log=True,
        high=[Reason("Across the site, more members use it than some of this movie's other tags.")],
        low=[Reason("It is more distinctive than some of this movie's other tags: fewer members use it.")],
    ),
    Feature(
        "num-searches",
        "Prefers tags that are searched for most often.",
        lambda e, _: e.tag_searches,
        scale=2.0,
        log=True,
        source="searches",
        high=_SEARCHED,
    ),
    Feature(
        "num-search-users",
        "Prefers tags that many members have searched for.",
        lambda e, _: e.tag_search_users,
        scale=1.5,
        log=True,
        source="searches",
        high=_SEARCHED,
    ),
    Feature(
        "tag-share",
        "Prefers tags that make up much of this movie's tagging.",
        formulas.tag_share,
        scale=0.05,
        high=_AGREED,
    ),
    Feature(
        "avg-fraction-items-tagged",
        "Prefers tags that their users put on few of their movies.",
        formulas.avg_fraction_items_tagged,
        scale=0.05,
        direction=-1,
        low=[Reason("Those who use it do so more sparingly than with some of this movie's other tags.")],
    ),
    Feature(
        "apps-per-item",
        "Prefers tags that members repeat on the same movies.",
        formulas.apps_per_item,
        scale=0.3,
        log=True,
        high=[
            Reason(
                "Members tend to agree on which movies it suits.",
                lambda e, _: e.tag_apps >= 1.5 * np.maximum(e.tag_items, 1),
            ),
            Reason("Members have agreed on it for a movie.", lambda e, _: e.tag_apps > e.tag_items),
        ],
    ),
    Feature(
        "num-tag-words",
        "Prefers tags of few words.",
        lambda e, _: e.words,
        direction=-1,
        low=[Reason("It is brief.", lambda e, _: e.words <= 2)],
    ),
    Feature(
        "tag-length",
        "Prefers tags of many letters.",
        lambda e, _: e.letters,
        scale=0.5,
        log=True,
        high=[Reason("It is longer than some of this movie's other tags.")],
        low=[Reason("It is shorter than some of this movie's other tags.")],
    ),
    Feature(
        "global-avg",
        "Prefers tags that are thumbed up across the site.",
        formulas.global_avg,
        scale=0.2,
        source="thumbs",
        high=_LIKED,
    ),
    Feature(
        "global-app-avg",
        "Prefers tags that are thumbed up on this movie.",
        formulas.global_app_avg,
        scale=0.2,
        source="thumbs",
        high=LIKED_HERE,
    ),
    Feature(
        "user-avg",
        "Prefers tags that the viewer has thumbed up on any movie.",
        formulas.user_avg,
        scale=0.2,
        source="thumbs",
        high=[YOU_LIKE],
    ),
    Feature(
        "user-rating",
        "Follows the viewer's own thumbs on this movie.",
        lambda e, _: e.user_rating,
        scale=0.4,
        source="thumbs",
        high=[Reason("You gave it a thumb up for this movie.", lambda e, _: e.user_rating > 0)],
    ),
    Feature(
        "normalized-global-avg",
        "Prefers tags that are thumbed up, counting each member once.",
        formulas.normalized_global_avg,
        scale=0.15,
        source="thumbs",
        high=_LIKED,
    ),
    Feature(
        "reputation",
        "Prefers tags from members whose tags are thumbed up.",
        formulas.reputation,
        scale=0.1,
        source="thumbs",
        high=[_GOOD_SOURCE],
    ),
    Feature(
        "hierarchical-value",
        "Follows the viewer's thumbs on a tag, or else everyone's.",
        formulas.hierarchical_value,
        scale=0.15,
        source="thumbs",
        high=[YOU_LIKE, *_LIKED, *LIKED_HERE, _GOOD_SOURCE],
    ),
    Feature(
        "votes",
        "Prefers tags that many members applied to this movie, and not to many others.",
        formulas.votes,
        scale=0.3,
        log=True,
        high=_AGREED,
    ),
    Feature(
        "wording",
        "Prefers tags that are spelled like those rated worth showing.",
        lambda e, _: e.wording,
        scale=0.5,
        high=[Reason("Judged by its words, it is more useful than some of this movie's other tags.")],
    ),
    Feature(
        "coherence",
        "Prefers tags that keep company with this movie's other tags elsewhere.",
        formulas.coherence,
        scale=0.1,
        high=[
            Reason("It also appears with this movie's other tags elsewhere.", lambda e, _: e.coherence > 1e-9)
        ],
    ),
    Feature(
        "echo",
        "Prefers tags from members whose tags others repeat.",
        formulas.echo,
        scale=0.15,
        high=[
            Reason(
                "It comes from members whose tags others repeat more than usual.", lambda e, _: e.echo > 1e-9
            )
        ],
    ),
    Feature(
        "apps-per-user",
        "Prefers tags that are not one member's filing labels.",
        formulas.apps_per_user,
        scale=0.5,
        direction=-1,
        log=True,
        low=[
            Reason(
                "Those who use it put it on fewer movies than is usual for this movie's tags.",
                lambda e, priors: above_most(-formulas.apps_per_user(e, priors)),
            ),
        ],
    ),
    Feature(
        "approval",
        "Prefers tags that many members have thumbed up, on any movie.",
        formulas.approval,
        scale=0.3,
        source="thumbs",
        high=_LIKED,
    ),
    Feature(
        "favour",
        "Prefers tags that are thumbed up more often than expected, on any movie.",
        lambda e, _: e.favour,
        scale=0.3,
        source="thumbs",
        high=_LIKED,
    ),
)

FEATURES: dict[str, Feature] = {feature.name: feature for feature in _TABLE}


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


_SITE_WIDE = ("avg_fraction", "reputation", "coherence", "echo", "apps_per_user")
_NOTHING: dict[str, Any] = {
    field.name: np.full(1, np.nan if field.name in _SITE_WIDE else 0.0) for field in fields(Evidence)
}
# A formula may rely on a tag having some text, and a movie an id.
_UNKNOWN_TAG = replace(
    Evidence(**_NOTHING), movie_id=objects([0]), tag_text=objects(["?"]), repeats=objects([""])
)
