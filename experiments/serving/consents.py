"""Who has been asked into an opt-in study, and what they said."""

from collections.abc import Iterator

from experiments.models import Experiment
from experiments.studies.live import has_consented, live_study, takes_part
from tagging.models import Member


def invitation_for(viewer: Member | None) -> Experiment | None:
    """The running opt-in study, if this member could take part and has not yet said yes or no."""
    if not (viewer and takes_part(viewer) and (study := live_study())):
        return None
    experiment = study.experiment
    if study.paused or not experiment.opt_in or has_consented(experiment, viewer):
        return None
    return None if viewer.declines.filter(experiment=experiment).exists() else experiment


def consent_history(member: Member) -> Iterator[tuple[object, ...]]:
    """The member's answers, as rows under HISTORY_COLUMNS. A study goes by the version of its text."""
    for consent in member.consents.order_by("pk"):
        for kind, time in (("study consent", consent.given_at), ("study withdrawal", consent.withdrawn_at)):
            if time:
                yield kind, "", "", "", consent.version, time.isoformat(timespec="seconds")
    for decline in member.declines.select_related("experiment").order_by("pk"):
        yield "study invitation dismissed", "", "", "", decline.experiment.consent_version, ""
