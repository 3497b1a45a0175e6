"""Writing the `Site` row and the audit trail."""

from django.contrib.auth.models import User

from tagging import clock
from tagging.models import AuditEntry, Site


def lock_site() -> Site:
    """Lock the site's row until the transaction ends. Staff actions and jobs' batches take turns on it."""
    return Site.objects.select_for_update().get_or_create(pk=1)[0]


def update_site(**fields: object) -> None:
    Site.objects.update_or_create(pk=1, defaults=fields)


def audit(*, actor: User | None, subject: str, action: str, reason: str = "") -> None:
    """Record an action. The actor is None for a command or a job."""
    AuditEntry.objects.create(
        actor=actor, subject=subject, action=action, reason=reason, created_at=clock.now()
    )
