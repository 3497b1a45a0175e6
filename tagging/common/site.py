from django.contrib.auth.models import User

from tagging import clock
from tagging.models import AuditEntry, Site


def lock_site() -> Site:
    """The site's row, held until the transaction ends. Acts of staff queue on it."""
    return Site.objects.select_for_update().get_or_create(pk=1)[0]


def update_site(**fields: object) -> None:
    Site.objects.update_or_create(pk=1, defaults=fields)


def audit(*, actor: User | None, subject: str, action: str, reason: str = "") -> None:
    """Record an act. No actor means a command or a job."""
    AuditEntry.objects.create(
        actor=actor, subject=subject, action=action, reason=reason, created_at=clock.now()
    )
