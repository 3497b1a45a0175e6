"""Reading a panel's participants. Researchers' walk-throughs are always left out."""

from statistics import median

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.crypto import salted_hmac

from experiments.models import Experiment, Panel, Participant, Task
from tagging import clock
from tagging.errors import RefusedError


def panel_of(experiment: Experiment) -> Panel:
    if not experiment.is_panel:
        raise RefusedError(f"“{experiment.slug}” is a browsing study, and only a panel has participants.")
    return experiment.panel


def recruited(panel: Panel) -> QuerySet[Participant]:
    judged = Task.objects.filter(participant=OuterRef("pk"), state=Task.State.JUDGED)
    people = panel.participants.exclude(member=None).order_by("pk")
    return people.annotate(has_judged=Exists(judged))  # type: ignore[no-redef]


def spellings(recruiter_id: str) -> set[str]:
    """A link's plus may have been stored as a space, so both spellings are the same person."""
    return {recruiter_id, recruiter_id.replace("+", " ")}


def was_erased(panel: Panel, recruiter_id: str) -> bool:
    return any(id_digest(panel, each) in (panel.erased_ids or ()) for each in spellings(recruiter_id))


def id_digest(panel: Panel, recruiter_id: str) -> str:
    digest = salted_hmac("recruiter's id", recruiter_id, panel.experiment.salt, algorithm="sha256")
    return digest.hexdigest()[:20]


def finishers(panel: Panel) -> QuerySet[Participant]:
    """The participants who count towards the planned number, even if they failed their attention checks."""
    return recruited(panel).filter(
        Q(has_judged=True), finished_at__isnull=False, late=False, withdrawn_at=None
    )


def in_headline(panel: Panel) -> QuerySet[Participant]:
    """The finishers who pass the exclusion rule that was fixed at launch."""
    return finishers(panel).filter(failed_checks__lte=panel.failures_allowed)


def free_places(panel: Panel) -> int:
    at_work = Q(finished_at=None, withdrawn_at=None, seen_at__gte=clock.now() - panel.hold)
    taken = finishers(panel).count() + recruited(panel).filter(at_work).count()
    return max(0, panel.experiment.planned_raters - taken)


def median_minutes(panel: Panel) -> float | None:
    """The finishers' median time from consent to the last answer."""
    times = finishers(panel).values_list("started_at", "finished_at")
    minutes = [(end - start).total_seconds() / 60 for start, end in times if end]
    return median(minutes) if minutes else None
