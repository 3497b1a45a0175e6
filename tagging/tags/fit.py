"""How well a tag fits a movie. No ranker has a say in it, so it is the same in every arm."""

from typing import Any

from django.db.models import ExpressionWrapper, F, FloatField, OuterRef, Subquery, Value
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce

from tagging.models import Movie

# A movie counts as having this many more applications, so that one tag on an obscure movie proves little.
UNSEEN_APPLICATIONS = 25.0
# What is left of a tag that keeps no company with the movie's other tags. A usual coherence is as much again.
LEAST_COHERENCE = 0.1


def fit_of(pair: str, movie_apps: Combinable) -> ExpressionWrapper[Any]:
    """The square of backers x agreement² x (coherence + 0.1) / sqrt(the movie's applications + 25).

    Backers are applications and thumbs up, and agreement is their share once thumbs down join them.
    The square orders alike, and not every SQLite has a root. `pair` is the path to the pair, ending in `__`.
    """
    apps, ups, thumbs = (F(pair + counter) for counter in ("num_apps", "ups", "thumbs"))
    agreement = (apps + ups + 1.0) / (apps + thumbs + 1.0)
    company = Coalesce(pair + "coherence", Value(0.0)) + LEAST_COHERENCE
    support = (apps + ups) * agreement * agreement * company
    return ExpressionWrapper(support * support / (movie_apps + UNSEEN_APPLICATIONS), FloatField())


def own_fit() -> ExpressionWrapper[Any]:
    """For an update of the pairs themselves, which can't join their movies."""
    return fit_of("", Subquery(Movie.objects.filter(pk=OuterRef("movie")).values("num_apps")))
