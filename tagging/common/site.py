from django.contrib.auth.models import User
from django.db import transaction

from tagging import clock
from tagging.errors import RefusedError
from tagging.models import AuditEntry, Site
from tagging.ranking.plugins import PLUGINS
from tagging.serving.rankers import site_rankers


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


def check_ranker(name: str) -> None:
    if name not in (rankers := site_rankers()):
        advice = PLUGINS.left_out.get(name, f"Choose from: {', '.join(rankers)}.")
        raise RefusedError(f"There is no ranker “{name}”. {advice}")


@transaction.atomic
def set_default_ranker(*, ranker: str, actor: User | None, was: str = "", reason: str = "") -> None:
    """`was` is the default that the page showed."""
    site = lock_site()
    check_ranker(ranker)
    if site.default_ranker == ranker and site.default_chosen:
        return
    if was and was != site.default_ranker:
        raise RefusedError(
            f"Someone has made {site.default_ranker} the default meanwhile, so nothing was changed."
        )
    update_site(default_ranker=ranker, default_chosen=True)
    audit(actor=actor, subject=f"ranker:{ranker}", action=f"Made {ranker} the site's default", reason=reason)
