"""Taking a person out of a study, when they withdraw or a researcher erases their answers."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Replace

from experiments.models import Experiment, Participant
from experiments.studies.revisions import revise
from experiments.studies.selectors import pseudonym
from tagging import clock
from tagging.common.locks import lock_rows
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import AuditEntry, Member, MergedEvent, MovieTag, Tag, Thumb
from tagging.tags.counters import recount_tags

WITHDREW, ERASED = "A participant withdrew", "Erased a participant’s answers"


def remove_from_logs(experiment: Experiment, member: Member) -> None:
    """Delete a member's thumbs and exposures, and withdraw their consent. The caller must `revise`."""
    experiment.credited_thumbs.filter(member=member).delete()
    experiment.exposures.filter(member=member).delete()
    experiment.consents.filter(member=member, withdrawn_at=None).update(withdrawn_at=clock.now())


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
        remove_from_logs(experiment, member)
        remove_thumbs([member.pk])
        experiment.exclusions.filter(member=member).delete()
        revise(experiment, action=action, reason=reason, actor=actor)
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
