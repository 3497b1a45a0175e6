"""Changing the priors, and with them every stored number that depends on them."""

import time

from django.db import transaction

from tagging import clock
from tagging.models import Tag, Thumb
from tagging.ranking import PAPER, Priors
from tagging.services import jobs, refresh
from tagging.services.counters import recount
from tagging.services.site import update_site

_RETRY_SECONDS = 1


def set_priors(*, priors: Priors) -> None:
    # Under the refresh job's lock: a refresh that began with the old priors would write over the new values.
    while True:
        try:
            jobs.run_job(refresh.JOB, lambda run: _switch_to(priors))
        except jobs.JobBusyError:
            time.sleep(_RETRY_SECONDS)
        else:
            return


def _switch_to(priors: Priors) -> None:
    began = clock.now()
    # One transaction, so that a killed worker leaves counters that match, and a refresh that is due.
    with transaction.atomic():
        update_site(priors=None if priors == PAPER else priors.to_json())
        refresh.mark_features_stale()
        recount(Tag.objects.filter(thumbs__gt=0))
    # On PostgreSQL, thumbs that arrived meanwhile were counted with the old priors.
    recount(Tag.objects.filter(pk__in=Thumb.objects.filter(set_at__gte=began).values("tag")))
    refresh.refresh_features()
