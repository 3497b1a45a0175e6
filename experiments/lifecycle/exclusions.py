"""Leaving a period or a member out of a study's headline result, and erasing a participant's answers."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.text import capfirst

from experiments.lifecycle.lookups import find_member, name_of
from experiments.lifecycle.services import OPEN, OVER, require_reason, require_state
from experiments.models import Exclusion, Experiment
from experiments.panel.selectors import panel_of
from experiments.studies.erasing import ERASED, erase_answers
from experiments.studies.live import has_consented, takes_part
from experiments.studies.revisions import revise
from experiments.studies.selectors import pseudonym
from tagging import clock
from tagging.common.site import audit
from tagging.errors import RefusedError
from tagging.models import Member, Suspension

# This is exported in place of the moderator's own reason, which may name someone.
SUSPENDED = "A moderator suspended this member."


def exclude_period(
    *, experiment: Experiment, starts_at: datetime, ends_at: datetime, reason: str, actor: User | None = None
) -> Exclusion:
    """Leave out every event from `starts_at` (inclusive) to `ends_at` (exclusive)."""
    if ends_at <= starts_at:
        raise RefusedError("The period must end after it starts.")
    if ends_at <= experiment.starts_at or starts_at >= experiment.ends_at:
        raise RefusedError(
            f"That period lies outside the study, which runs from {experiment.starts_at:%Y-%m-%d %H:%M} "
            f"to {experiment.ends_at:%Y-%m-%d %H:%M} UTC."
        )
    return _exclude(experiment, reason, actor, member=None, starts_at=starts_at, ends_at=ends_at)


def exclude_member(
    *, experiment: Experiment, member: Member, reason: str, actor: User | None = None
) -> Exclusion:
    """Leave out the member's past and future events in this study. What they are shown does not change."""
    if not (experiment.exposures.filter(member=member).exists() or _can_take_part(experiment, member)):
        raise RefusedError(f"{capfirst(name_of(member))} takes no part in this study, so needs no exclusion.")
    return _exclude(experiment, reason, actor, member=member)


def exclude_named(*, experiment: Experiment, member: str, reason: str, actor: User | None = None) -> str:
    """Exclude the member that the typed text names, and return a message that says who that is."""
    found = find_member(member, experiment)
    exclude_member(experiment=experiment, member=found, reason=reason, actor=actor)
    return f"Excluded {name_of(found, experiment)}."


def erase_named(*, experiment: Experiment, member: str, reason: str = "", actor: User | None = None) -> str:
    """Erase the answers of the participant that the typed text names, and return a message."""
    participants, found = panel_of(experiment).participants, find_member(member, experiment)
    erase_answers(
        participant=participants.get(member=found), action=ERASED, reason=reason.strip(), actor=actor
    )
    return f"The answers of {name_of(found)} are erased. Exports and backups made earlier still hold them."


@transaction.atomic
def lift_exclusion(
    *, experiment: Experiment, exclusion_id: int, reason: str, actor: User | None = None
) -> None:
    _require_not_final(experiment)
    exclusion = experiment.exclusions.filter(pk=exclusion_id, lifted_at=None).first()
    if not exclusion:
        raise RefusedError(f"“{experiment.slug}” has no exclusion {exclusion_id} in force.")
    if exclusion.suspension_id:
        raise RefusedError("That member is suspended. Their thumbs count again if a moderator undoes that.")
    _lift(exclusion, require_reason(reason), actor)


def note_suspension(*, suspension: Suspension) -> None:
    """Record a suspension in each open study, and exclude the member. The caller holds the site lock."""
    action = "A moderator suspended a member, and withdrew their tags and thumbs"
    for experiment in _open_studies():
        audit(actor=suspension.actor, subject=experiment.subject, action=action)
        if experiment.exposures.filter(member=suspension.member).exists():
            exclusion = experiment.exclusions.create(
                member=suspension.member, suspension=suspension, reason=SUSPENDED, created_at=clock.now()
            )
            excluded = f"Excluded {_describe(exclusion)}"
            revise(experiment, action=excluded, reason=SUSPENDED, actor=suspension.actor)


def note_undone_suspension(*, suspension: Suspension, actor: User | None) -> None:
    """Lift the suspension's exclusions in studies that are still open. The caller holds the site lock."""
    action = "A moderator undid a suspension, and brought the member's tags and thumbs back"
    for experiment in _open_studies():
        audit(actor=actor, subject=experiment.subject, action=action)
        if exclusion := experiment.exclusions.filter(suspension=suspension).first():
            _lift(exclusion, "Their suspension was undone.", actor)


@transaction.atomic
def _exclude(experiment: Experiment, reason: str, actor: User | None, **what: object) -> Exclusion:
    _require_not_final(experiment)
    if experiment.exclusions.filter(lifted_at=None, suspension=None, **what).exists():
        raise RefusedError("That exclusion is already in force.")
    exclusion = experiment.exclusions.create(reason=require_reason(reason), created_at=clock.now(), **what)
    revise(experiment, action=f"Excluded {_describe(exclusion)}", reason=exclusion.reason, actor=actor)
    return exclusion


def _require_not_final(experiment: Experiment) -> None:
    require_state(experiment, "given exclusions", *OPEN, *OVER)
    if experiment.is_final:
        raise RefusedError(f"The result of “{experiment.slug}” is final, so its exclusions can't change.")


def _lift(exclusion: Exclusion, reason: str, actor: User | None) -> None:
    exclusion.lifted_at = clock.now()
    exclusion.save(update_fields=["lifted_at"])
    action = f"Lifted the exclusion of {_describe(exclusion)}"
    revise(exclusion.experiment, action=action, reason=reason, actor=actor)


def _open_studies() -> list[Experiment]:
    return [experiment for experiment in Experiment.objects.unfrozen() if not experiment.is_over]


def _can_take_part(experiment: Experiment, member: Member) -> bool:
    if experiment.is_panel or experiment.opt_in:
        return has_consented(experiment, member)
    return takes_part(member) and bool(member.user or experiment.simulated)


def _describe(exclusion: Exclusion) -> str:
    # The audit trail is exported, so it uses the pseudonym.
    if exclusion.member_id:
        return f"member {pseudonym(exclusion.experiment, exclusion.member_id)}"
    return f"{exclusion.starts_at:%Y-%m-%d %H:%M} to {exclusion.ends_at:%Y-%m-%d %H:%M} UTC"
