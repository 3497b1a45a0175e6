"""Reading the site's settings, live models and history."""

from django.db.models import QuerySet

from tagging.common.reading_once import read_once
from tagging.models import AuditEntry, SignUpLink, Site, TrainedModel
from tagging.ranking.priors import PAPER, Priors


@read_once
def current_site() -> Site:
    return next(iter(Site.objects.all()), None) or Site(pk=1)


def worded(sentence: str) -> str:
    """One of our own sentences about movies, in the site's words. Templates have a filter of this name."""
    return current_site().worded(sentence)


def site_priors(site: Site | None = None) -> Priors:
    stored = (site or current_site()).priors
    return Priors.from_json(stored) if stored else PAPER


@read_once
def live_models() -> dict[str, TrainedModel]:
    # Every page runs this, and the ORM is slow to build it.
    live = TrainedModel.objects.raw("SELECT * FROM tagging_trainedmodel WHERE live")
    return {model.ranker: model for model in live}


def sign_up_links() -> list[SignUpLink]:
    """Usable links first, and within each group the newest first."""
    return sorted(SignUpLink.objects.order_by("-pk"), key=lambda link: link.state != SignUpLink.State.USABLE)


def acts_on_site() -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(subject=Site.SUBJECT).select_related("actor").order_by("-pk")
