"""How well a tag fits a movie. It doesn't depend on a ranker, so it is the same in every arm of a study.

    backers   = applications + thumbs up
    agreement = (backers + 1) / (backers + thumbs down + 1)
    fit       = backers x agreement² x (coherence + 0.1) / sqrt(the movie's applications + 25)

`MovieTag.fit` stores the square of this, which sorts the same, because not every SQLite has `sqrt`.

A tag's movies are listed by fit, so events don't move it: that would reorder a list between two of its pages.
A new movie tag has a fit of 0 until the next refresh. After that, the nightly refresh updates it.
"""

from typing import Any

from django.db.models import ExpressionWrapper, F, FloatField, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce

from tagging.common.batching import batched
from tagging.common.jobs import storing
from tagging.common.locks import lock_rows
from tagging.models import Movie, MovieTag

# Added to a movie's applications, so that a single tag on an obscure movie doesn't come first.
PRIOR_APPLICATIONS = 25.0
# Added to the coherence, so that a tag with none still has a fit. A typical coherence is about as large.
BASE_COHERENCE = 0.1
# One application changes the fit of every tag on its movie slightly. The refresh skips such changes.
TOLERANCE = 0.01
BATCH = 2_000


def squared_fit(movie_apps: Combinable) -> ExpressionWrapper[Any]:
    backers = F("num_apps") + F("ups")
    agreement = (backers + 1.0) / (F("num_apps") + F("thumbs") + 1.0)
    support = backers * agreement * agreement * (Coalesce("coherence", Value(0.0)) + BASE_COHERENCE)
    return ExpressionWrapper(support * support / (movie_apps + PRIOR_APPLICATIONS), FloatField())


def store_fits(movie_tags: QuerySet[MovieTag]) -> None:
    """Call this after their counters have changed, with them or their tags locked."""
    # An update can't join, so it needs a subquery.
    movie_apps = Subquery(Movie.objects.filter(pk=OuterRef("movie")).values("num_apps"))
    movie_tags.update(fit=squared_fit(movie_apps))


def refresh_fits(movie_tags: QuerySet[MovieTag]) -> None:
    """Store the fits that have changed by more than the tolerance, in short transactions."""
    changed = Q(fresh__gt=F("fit") * (1 + TOLERANCE)) | Q(fresh__lt=F("fit") * (1 - TOLERANCE))
    stale = movie_tags.alias(fresh=squared_fit(F("movie__num_apps"))).filter(changed)
    for ids in batched(sorted(stale.values_list("pk", flat=True)), BATCH):
        with storing():
            lock_rows(batch := MovieTag.objects.filter(pk__in=ids))
            store_fits(batch)
