"""Looking at a running panel's differences, which costs it the ordinary test."""

from django.contrib.auth.models import User
from django.db import transaction

from experiments.models import Experiment
from experiments.studies.revisions import revise
from tagging import clock
from tagging.common.site import lock_site

LOOKED = "Looked at the differences before the close"


@transaction.atomic
def look(*, experiment: Experiment, actor: User | None = None) -> None:
    """Show the differences from now on. If they are not hidden, this does nothing and so costs nothing."""
    lock_site()
    experiment.refresh_from_db()
    if experiment.hides_differences:
        experiment.looked_at = clock.now()
        experiment.save(update_fields=["looked_at"])
        revise(experiment, action=LOOKED, actor=actor)
