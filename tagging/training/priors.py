"""Changing the priors, and with them every stored number that depends on them."""

from tagging.common import jobs
from tagging.common.locks import wait_for_members
from tagging.common.site import update_site
from tagging.errors import RefusedError
from tagging.models import Tag
from tagging.ranking import PAPER, Priors
from tagging.serving import refresh
from tagging.serving.rankers import pinned_models
from tagging.site.selectors import site_priors
from tagging.tags.counters import recount, recount_wrong


def set_priors(*, priors: Priors) -> None:
    # Under the refresh job's lock: a refresh that began with the old priors would write over the new values.
    jobs.run_when_free(refresh.JOB, lambda run: _switch_to(priors))
    refresh.refresh_features()


def refuse_while_pinned() -> None:
    """A model can't keep priors of its own, since the site stores its features under one set."""
    if pinned := pinned_models():
        raise RefusedError(
            f"Other priors would change the lists of pinned rankers: {', '.join(map(str, pinned))}. "
            "Unpin them on the Rankers page first. Nothing was changed."
        )


def _switch_to(priors: Priors) -> None:
    # One transaction, so that a killed worker leaves counters that match, and a refresh that is due.
    with jobs.storing():
        if priors != site_priors():
            refuse_while_pinned()
        update_site(priors=None if priors == PAPER else priors.to_json())
        refresh.mark_features_stale()
        recount(Tag.objects.filter(thumbs__gt=0))
    # On PostgreSQL, a tag's first thumb may meanwhile have been counted with the old priors.
    wait_for_members()
    recount_wrong(Tag)
