"""Reading a panel's participants. Researchers' walk-throughs are always left out."""

from statistics import median

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.crypto import salted_hmac

from experiments.models import Experiment, Panel, Participant, Task
from tagging.errors import RefusedError
from tagging.text.tags import tag_key


def panel_of(experiment: Experiment) -> Panel:
    if not experiment.is_panel:
        raise RefusedError(f"“{experiment.slug}” is a browsing study, and only a panel has participants.")
    return experiment.panel


def recruited(panel: Panel) -> QuerySet[Participant]:
    judged = Task.objects.filter(participant=OuterRef("pk"), state=Task.State.JUDGED)
    people = panel.participants.exclude(member=None).order_by("pk")
    return people.annotate(has_judged=Exists(judged))  # type: ignore[no-redef]


def id_key(recruiter_id: str) -> str:
    """Ids are compared without case. A link's plus may have become a space."""
    return tag_key(recruiter_id.replace("+", " "))


def find_participant(panel: Panel, recruiter_id: str) -> Participant | None:
    """The exact spelling comes first, since a stored panel may hold both `Maria` and `maria`."""
    people, key = recruited(panel).exclude(recruiter_id=""), id_key(recruiter_id)
    same = [pk for pk, stored in people.values_list("pk", "recruiter_id") if id_key(stored) == key]
    found = people.filter(pk__in=same)
    return min(found, key=lambda each: each.recruiter_id != recruiter_id, default=None)


def was_erased(panel: Panel, recruiter_id: str) -> bool:
    # Digests that 0.2.0 stored are of the id as it was spelt.
    key = id_key(recruiter_id)
    spellings = {key, recruiter_id, recruiter_id.lower(), recruiter_id.upper(), recruiter_id.title()}
    return any(id_digest(panel, each) in (panel.erased_ids or ()) for each in spellings)


def id_digest(panel: Panel, recruiter_id: str) -> str:
    digest = salted_hmac("recruiter's id", recruiter_id, panel.experiment.salt, algorithm="sha256")
    return digest.hexdigest()[:20]


def finishers(panel: Panel) -> QuerySet[Participant]:
    """The participants who count towards the planned number, even if they failed their attention checks."""
    return recruited(panel).filter(
        Q(has_judged=True), finished_at__isnull=False, late=False, withdrawn_at=None
    )


def attentive_finishers(panel: Panel) -> QuerySet[Participant]:
    """The finishers who passed the attention checks. The headline counts those who are not excluded."""
    return finishers(panel).filter(failed_checks__lte=panel.failures_allowed)


def median_minutes(panel: Panel) -> float | None:
    """The finishers' median time from consent to the last answer."""
    times = finishers(panel).values_list("started_at", "finished_at")
    minutes = [(end - start).total_seconds() / 60 for start, end in times if end]
    return median(minutes) if minutes else None
