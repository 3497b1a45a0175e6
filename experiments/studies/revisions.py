"""Changes to what a study counts, until its result is final. Each starts a new revision and a new count."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Replace

from experiments.models import Experiment, Participant, StoredReport
from experiments.studies.selectors import pseudonym
from tagging import clock
from tagging.common.locks import lock_rows
from tagging.common.site import audit, lock_site
from tagging.errors import RefusedError
from tagging.models import AuditEntry, Member, MergedEvent, MovieTag, Tag, Thumb
from tagging.tags.counters import recount_tags

WITHDREW, ERASED = "A participant withdrew", "Erased a participant’s answers"


def revise(experiment: Experiment, *, action: str, reason: str = "", actor: User | None = None) -> None:
    """Discard the study's stored report, and record why in its audit trail. Hold the site lock."""
    experiment.revision += 1
    experiment.save(update_fields=["revision"])
    StoredReport.objects.filter(experiment=experiment).delete()
    audit(actor=actor, subject=experiment.subject, action=action, reason=reason)


def remove_participant(
    *,
    experiment: Experiment,
    member: Member,
    action: str = WITHDREW,
    reason: str = "",
    actor: User | None = None,
) -> None:
    """Delete a member's rows from the study's logs, and withdraw their consent. Hold the site lock."""
    experiment.credited_thumbs.filter(member=member).delete()
    experiment.exposures.filter(member=member).delete()
    experiment.consents.filter(member=member, withdrawn_at=None).update(withdrawn_at=clock.now())
    revise(experiment, action=action, reason=reason, actor=actor)


@transaction.atomic
def erase_answers(
    *, participant: Participant, action: str = WITHDREW, reason: str = "", actor: User | None = None
) -> None:
    """Remove a panel participant's answers from the whole site. They stay on the list, and keep any code."""
    lock_site()
    participant.refresh_from_db()
    experiment = Experiment.objects.get(pk=participant.panel_id)
    if participant.withdrawn_at:
        return
    if member := participant.member:
        if experiment.is_final:
            raise RefusedError(
                "The study’s result is final, so answers can no longer be taken out of it. It holds no ids."
            )
        remove_participant(experiment=experiment, member=member, action=action, reason=reason, actor=actor)
        remove_thumbs([member.pk])
        experiment.exclusions.filter(member=member).delete()
        _erase_pseudonym(experiment, member)
    participant.tasks.all().delete()
    participant.withdrawn_at, participant.failed_checks = clock.now(), 0
    participant.save()


def remove_thumbs(member_ids: Collection[int]) -> None:
    """Delete the thumbs that these participants' answers became. Hold the site lock."""
    thumbs = Thumb.objects.filter(member__in=member_ids)
    tag_ids = lock_rows(Tag.objects.filter(pk__in=thumbs.values("tag")))
    movie_ids = set(thumbs.values_list("movie", flat=True))
    # Otherwise undoing a merge would bring them back.
    MergedEvent.objects.filter(member__in=member_ids).delete()
    thumbs.delete()
    recount_tags(tag_ids, MovieTag.objects.filter(tag__in=tag_ids, movie__in=movie_ids), member_ids)


def _erase_pseudonym(experiment: Experiment, member: Member) -> None:
    """The audit trail and the exclusions are published, and may name them."""
    name, blank = Value(pseudonym(experiment, member.pk)), Value("[erased]")
    entries = AuditEntry.objects.filter(subject=experiment.subject)
    entries.update(action=Replace("action", name, blank), reason=Replace("reason", name, blank))
    experiment.exclusions.update(reason=Replace("reason", name, blank))
