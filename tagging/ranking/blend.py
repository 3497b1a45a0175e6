"""How `extended` and `concise` let the thumbs on one movie overrule what a model expects of a tag."""

from collections.abc import Callable

import numpy as np

from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.features import FEATURES, LIKED_HERE, NOT_PRIVATE, Term
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors

# The model's opinion is squeezed into CENTRE ± REACH, and counts as STRENGTH thumbs. So ten thumbs down
# leave a tag at 0.65 x 3 / (3 + 5.26) = 0.236 at most: under any tag that has none.
CENTRE, REACH, STRENGTH = 0.45, 0.2, 3.0
_HALF_REACH_AT = 4.0
_HALF_WEIGHT_AT = 9.0
_SLOW_START = 38.0  # so that ten thumbs count as they do by `growing_weight`
_TRUSTED_USERS = 5

# The terms that are not features.
BLEND_TERMS = {
    term.name: term
    for term in (
        Term("few-users", "Marks down tags that under five members use.", high=[NOT_PRIVATE]),
        Term("movie-thumbs", "Follows everyone's thumbs on this movie.", high=LIKED_HERE),
    )
}


def blended_terms(
    model: LinearModel, evidence: Evidence, priors: Priors, weight_of: Callable[[Floats], Floats]
) -> dict[str, Floats]:
    """Terms that add up to the score less CENTRE. Without the viewer's own thumb it lies in (0, 1).

    `weight_of` says what a number of like thumbs on the movie count as.
    """
    size = float(np.linalg.norm(model.weights)) or 1.0
    terms = _guarded(model, evidence, priors, size)
    total = sum(terms.values(), np.zeros_like(evidence.noise))
    squeeze = REACH / (np.abs(total) + _HALF_REACH_AT * size)
    expected = CENTRE + total * squeeze
    ups, downs = weight_of(evidence.item_ups), weight_of(evidence.item_thumbs - evidence.item_ups)
    return {
        **{name: term * squeeze for name, term in terms.items()},
        "movie-thumbs": (STRENGTH * expected + ups) / (STRENGTH + ups + downs) - expected,
        "user-rating": evidence.user_rating,
    }


def _guarded(model: LinearModel, evidence: Evidence, priors: Priors, size: float) -> dict[str, Floats]:
    """The model's terms, held back where a model is known to go wrong.

    Labels seldom cover tags that only a member or two use, and those tags' statistics are one person's
    habits. Left alone, a trained model puts many of them first.
    """
    trust = np.minimum(evidence.tag_users / _TRUSTED_USERS, 1)
    terms = model.contributions(evidence, priors)
    for name, weight in zip(model.features, model.weights, strict=True):
        # No model may turn a thumb up against its tag.
        terms[name] = terms[name] * (weight > 0 if FEATURES[name].source == "thumbs" else trust)
    return {**terms, "few-users": (trust - 1) * size}


def growing_weight(thumbs: Floats) -> Floats:
    """Thumbs gain weight as they agree: one counts as 0.1, three as 0.75, ten as 5.3."""
    return thumbs**2 / (thumbs + _HALF_WEIGHT_AT)


def agreed_weight(thumbs: Floats) -> Floats:
    """Slower to start than `growing_weight`: one thumb counts as nothing, five as 1, and ten as 5.3.

    A much-tagged movie's tags score so nearly alike that any weight at all could lift one past dozens.
    """
    return np.asarray(np.maximum(thumbs - 1, 0) ** 3 / (thumbs**2 + _SLOW_START))
