"""A change to what a study counts starts a new revision, and so a new count."""

from django.contrib.auth.models import User

from experiments.models import Experiment, StoredReport
from tagging.common.site import audit


def revise(experiment: Experiment, *, action: str, reason: str = "", actor: User | None = None) -> None:
    """Discard the study's stored report, and record why in its audit trail. Hold the site lock."""
    experiment.revision += 1
    experiment.save(update_fields=["revision"])
    StoredReport.objects.filter(experiment=experiment).delete()
    audit(actor=actor, subject=experiment.subject, action=action, reason=reason)
