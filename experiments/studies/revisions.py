"""Changes to what a running study counts. Each starts a new revision, so that the result is counted again.

Callers must hold the site lock.
"""

from django.contrib.auth.models import User

from experiments.models import Experiment, FrozenExposures, StoredReport
from tagging.common.site import audit
from tagging.models import Member


def revise(experiment: Experiment, *, action: str, reason: str = "", actor: User | None = None) -> None:
    """Discard the study's stored report, and record why in its audit trail."""
    experiment.revision += 1
    experiment.save(update_fields=["revision"])
    StoredReport.objects.filter(experiment=experiment).delete()
    audit(actor=actor, subject=experiment.subject, action=action, reason=reason)


def remove_participant(*, experiment: Experiment, member: Member) -> None:
    """Delete a participant's exposures and thumbs from a study that has not begun to freeze."""
    experiment.credited_thumbs.filter(member=member).delete()
    experiment.exposures.filter(member=member).delete()
    revise(experiment, action="A participant withdrew")


def has_begun_to_freeze(experiment: Experiment) -> bool:
    """Once this is true, nothing may be removed from the study's logs."""
    return bool(experiment.finished_at) or FrozenExposures.objects.filter(experiment=experiment).exists()
