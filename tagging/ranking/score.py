"""The score of `concise` and `extended`: the log-odds that a tag is worth showing.

A linear model gives the prior. Thumbs then move it as evidence does, from the most general to the most
particular: everyone's on the tag, everyone's on this movie, and the viewer's own.
"""

import numpy as np

from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.features import LIKED_HERE, YOU_LIKE, Term
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors

# The model's log-odds are halved, as people agree with each other less than its labels do.
CONFIDENCE = 0.5
# How far the truth may stray from the score so far, as a standard deviation in log-odds: for a tag, for a
# tag on one movie, and for one viewer's liking of a tag.
TAG_SD, MOVIE_SD, VIEWER_SD = 0.6, 0.8, 1.2
# A movie tag's only thumb up counts this much, since anyone can add a tag and then thumb it up.
LONE_UP = 0.25
# The viewer's own thumb on this movie outweighs all other terms together.
OWN_THUMB = 50.0

# The terms that are not features.
THUMB_TERMS = {
    term.name: term
    for term in (
        Term("movie-thumbs", "Follows everyone's thumbs on this movie.", high=LIKED_HERE),
        Term("viewer-thumbs", "Follows the viewer's thumbs on this tag, on any movie.", high=[YOU_LIKE]),
    )
}


def prior(model: LinearModel, evidence: Evidence, priors: Priors) -> Floats:
    """The log-odds before any thumb."""
    return CONFIDENCE * model.log_odds(evidence, priors)


def terms(model: LinearModel, evidence: Evidence, priors: Priors) -> dict[str, Floats]:
    """The parts of the score, without the model's intercept."""
    slope = CONFIDENCE * model.calibration[0]
    parts = {name: slope * term for name, term in model.contributions(evidence, priors).items()}
    for name, term in thumb_terms(prior(model, evidence, priors), evidence).items():
        parts[name] = parts.get(name, 0) + term
    return parts


def thumb_terms(prior: Floats, e: Evidence) -> dict[str, Floats]:
    ups = np.where(e.item_ups == 1, LONE_UP, e.item_ups) * e.up_weight
    downs = (e.item_thumbs - e.item_ups) * e.down_weight
    log_odds = prior + e.favour
    on_movie = effect(ups - (ups + downs) * probability(log_odds), ups + downs, MOVIE_SD)
    by_viewer = effect(
        e.user_ups - e.user_thumbs * probability(log_odds + on_movie), e.user_thumbs, VIEWER_SD
    )
    return {
        "favour": e.favour,
        "movie-thumbs": on_movie,
        "viewer-thumbs": by_viewer,
        "user-rating": OWN_THUMB * e.user_rating,
    }


def probability(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def effect(surplus: Floats, thumbs: Floats, sd: float) -> Floats:
    """The change in log-odds, when these thumbs hold `surplus` more ups than were expected.

    It is one Newton step of a logistic regression. It takes a thumb's variance at its largest, a quarter, so
    that it never overshoots.
    """
    return surplus / (thumbs / 4 + 1 / sd**2)
