from django.db.models import QuerySet

from tagging.models import AuditEntry, SignUpLink, Site


def sign_up_links() -> list[SignUpLink]:
    """Those that can be used first, and then the newest."""
    return sorted(SignUpLink.objects.order_by("-pk"), key=lambda link: link.state != SignUpLink.State.USABLE)


def acts_on_site() -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(subject=Site.SUBJECT).select_related("actor").order_by("-pk")
