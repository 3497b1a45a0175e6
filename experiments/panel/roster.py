"""The recruiters' ids, which are kept apart from the anonymous data."""

from django.contrib.auth.models import User

from experiments import results
from experiments.models import Experiment, Panel
from experiments.panel.participants import id_digest, recruited
from tagging.common.site import audit
from tagging.errors import RefusedError


def panel_of(experiment: Experiment) -> Panel:
    if not experiment.is_panel:
        raise RefusedError(f"“{experiment.slug}” is a browsing study, and only a panel has participants.")
    return experiment.panel


def erase_ids(*, panel: Panel, actor: User | None = None) -> None:
    """Erase them for good. Digests stay, tied to no answer, by which a later wave turns these people away."""
    with results.before_change():
        panel.refresh_from_db()
        experiment = panel.experiment
        if not experiment.is_over:
            raise RefusedError("Participants return by their ids, so erase them once the panel has closed.")
        results.erase_ids_in_reasons(panel)
        if panel.erased_ids is None:
            ids = recruited(panel).values_list("recruiter_id", flat=True)
            panel.erased_ids = sorted(id_digest(panel, recruiter_id) for recruiter_id in ids)
            panel.save(update_fields=["erased_ids"])
            recruited(panel).update(recruiter_id="")
            audit(actor=actor, subject=experiment.subject, action="Erased the recruiters’ ids")
