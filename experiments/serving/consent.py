"""Members' consent to an opt-in browsing study. `study_id` names the study whose text they read."""

from collections.abc import Iterator

from django.db import transaction

from experiments.models import Consent, Decline, Experiment
from experiments.studies.erasing import WITHDREW, remove_from_logs
from experiments.studies.live import has_consented, live_study, opt_in_study, takes_part
from experiments.studies.revisions import revise
from tagging import clock
from tagging.common.locks import lock_member, take_study_lock
from tagging.errors import RefusedError
from tagging.models import Member


@transaction.atomic
def consent(*, member: Member, study_id: int) -> None:
    """Record the member's consent. If the form is sent twice, the first time is kept."""
    lock_member(member)
    experiment = _still_asking(study_id)
    if not takes_part(member):
        raise RefusedError("Staff, and members who have opted out of all studies, can’t take part.")
    if not has_consented(experiment, member):
        experiment.consents.create(member=member, version=experiment.consent_version, given_at=clock.now())


@transaction.atomic
def decline(*, member: Member, study_id: int) -> None:
    """Stop inviting the member. They can still consent later."""
    lock_member(member)
    experiment = _still_asking(study_id)
    if has_consented(experiment, member):
        raise RefusedError("You have already agreed to take part. To leave the study, withdraw below.")
    Decline.objects.get_or_create(experiment=experiment, member=member)


@transaction.atomic
def withdraw(*, member: Member, study_id: int) -> None:
    """Remove the member's exposures and thumbs from the study. Their thumbs stay on the site."""
    take_study_lock()
    if not Consent.objects.filter(experiment=study_id, member=member, withdrawn_at=None).exists():
        return
    experiment = Experiment.objects.get(pk=study_id)
    if experiment.is_over:
        raise RefusedError(
            "The study has ended, so your thumbs can no longer be taken out of its result. "
            "They are stored without your name."
        )
    remove_from_logs(experiment, member)
    revise(experiment, action=WITHDREW)
    Decline.objects.get_or_create(experiment=experiment, member=member)


def _still_asking(study_id: int) -> Experiment:
    if not (experiment := opt_in_study()) or experiment.pk != study_id:
        raise RefusedError("The study that you were reading about has ended, so nothing was recorded.")
    return experiment


def invitation_for(viewer: Member | None) -> Experiment | None:
    """The running opt-in study, if this member could take part and has not yet said yes or no."""
    if not (viewer and takes_part(viewer) and (study := live_study())):
        return None
    experiment = study.experiment
    if study.paused or not experiment.opt_in or has_consented(experiment, viewer):
        return None
    return None if viewer.declines.filter(experiment=experiment).exists() else experiment


def consent_history(member: Member) -> Iterator[tuple[object, ...]]:
    """Rows for the member's download of their history. A study is identified by its text's version."""
    for consent in member.consents.order_by("pk"):
        for kind, time in (("study consent", consent.given_at), ("study withdrawal", consent.withdrawn_at)):
            if time:
                yield kind, "", "", "", consent.version, time.isoformat(timespec="seconds")
    for decline in member.declines.select_related("experiment").order_by("pk"):
        yield "study invitation dismissed", "", "", "", decline.experiment.consent_version, ""
