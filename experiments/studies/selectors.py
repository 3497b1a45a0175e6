"""Finding studies, and reading their dates, audit trails and pseudonyms."""

from datetime import datetime

from dateutil.relativedelta import relativedelta
from django.db.models import Q, QuerySet
from django.utils.crypto import salted_hmac

from experiments.models import Experiment
from tagging import clock
from tagging.errors import RefusedError
from tagging.models import AuditEntry

DELETED = "Deleted the draft"
LOOKED = "Looked at the differences before the close"
PAUSED, PAUSED_ITSELF = "Paused", "Paused itself"
PAPER_LENGTH = relativedelta(months=3)


def find_experiment(slug: str) -> Experiment:
    if experiment := Experiment.objects.filter(slug=slug).first():
        return experiment
    known = ", ".join(Experiment.objects.values_list("slug", flat=True)) or "none yet"
    raise RefusedError(f"There is no experiment “{slug}”. This site has: {known}.")


def oldest_open_panel() -> Experiment | None:
    panels = Experiment.objects.unfrozen().filter(design=Experiment.Design.PANEL).order_by("pk")
    return next((panel for panel in panels if panel.state == Experiment.State.RUNNING), None)


def overlapping(start: datetime, end: datetime) -> Experiment | None:
    """A launched browsing study whose dates overlap these. Panels may overlap anything."""
    launched = Experiment.objects.filter(
        design=Experiment.Design.BROWSING, launched_at__isnull=False, stopped_at=None
    )
    return launched.filter(starts_at__lt=end, ends_at__gt=start).first()


def dates_at_launch(experiment: Experiment) -> tuple[datetime, datetime]:
    """The dates that the draft would get if it were launched now.

    A start in the past moves to now. The end moves with it only if the draft has the default length.
    """
    start = max(experiment.starts_at, clock.now())
    is_default = experiment.ends_at == experiment.starts_at + PAPER_LENGTH
    return start, start + PAPER_LENGTH if is_default else experiment.ends_at


def check_dates_are_free(experiment: Experiment) -> None:
    start, end = dates_at_launch(experiment)
    if end <= start:
        raise RefusedError("Its end date has passed. Edit the draft's dates.")
    if not experiment.is_panel and (other := overlapping(start, end)):
        raise RefusedError(
            f"One browsing study runs at a time, and “{other.slug}” holds {other.starts_at:%Y-%m-%d} to "
            f"{other.ends_at:%Y-%m-%d %H:%M} UTC. Stop it, or start this one after it ends."
        )


def audit_trail(experiment: Experiment) -> QuerySet[AuditEntry]:
    """Actions on the experiment, and on any ranker while a browsing study ran, oldest first."""
    # A deleted draft may have had this slug.
    deleted = AuditEntry.objects.filter(subject=experiment.subject, action=DELETED).order_by("pk").last()
    entries = Q(subject=experiment.subject, pk__gt=deleted.pk if deleted else 0)
    if experiment.launched_at and not experiment.is_panel:
        entries |= Q(
            subject__startswith="ranker:", created_at__range=(experiment.launched_at, experiment.closes_at)
        )
    return AuditEntry.objects.filter(entries).select_related("actor").order_by("created_at", "pk")


def own_pause(experiment: Experiment) -> AuditEntry | None:
    """The audit entry of the current pause, if the study paused itself."""
    if experiment.state != Experiment.State.PAUSED:
        return None
    last = audit_trail(experiment).filter(action__in=[PAUSED, PAUSED_ITSELF]).last()
    return last if last and last.action == PAUSED_ITSELF else None


def pseudonym(experiment: Experiment, member_id: int) -> str:
    """The member's name in this study's results.

    A real browsing study keys it with SECRET_KEY. The others use the study's salt, so that a seed reproduces
    a simulation, and a panel's key file still fits after a restore under another SECRET_KEY.
    """
    secret = experiment.salt if experiment.simulated or experiment.is_panel else None
    digest = salted_hmac(f"{experiment.slug}:{experiment.salt}", str(member_id), secret, algorithm="sha256")
    return f"{'sim' if experiment.simulated else 'm'}-{digest.hexdigest()[:14]}"
