"""Moderation that also affects studies: merging or renaming a tag, and suspending a member."""

from contextlib import nullcontext

from django.contrib.auth.models import User
from django.db import transaction

from experiments import results
from experiments.lifecycle import exclusions
from experiments.models import Participant
from movielens.accounts.sweeps import start_sweep
from tagging.errors import RefusedError
from tagging.models import Member, ModerationAct, Suspension, Tag
from tagging.moderation import services as moderation
from tagging.moderation import suspensions
from tagging.moderation.merging import merge_tags
from tagging.moderation.renaming import rename_tag


def merge(*, source: Tag, target: Tag, actor: User | None) -> ModerationAct:
    with results.before_change():
        results.prepare_for_merge(source=source, target=target, actor=actor)
        return merge_tags(source=source, target=target, actor=actor)


def rename(*, tag: Tag, name: str, actor: User | None) -> ModerationAct:
    with results.before_change():
        return rename_tag(tag=tag, name=name, actor=actor)


def undo(*, act: ModerationAct, actor: User | None) -> None:
    changes_names = act.kind in (ModerationAct.Kind.RENAME, ModerationAct.Kind.MERGE)
    with results.before_change() if changes_names else nullcontext():
        moderation.undo(act=act, actor=actor)
        if act.kind == ModerationAct.Kind.MERGE:
            results.note_undone_merge(actor=actor)


def suspend(*, member: Member, reason: str, actor: User | None) -> Suspension:
    """The account closes at once. If it has many events, a job goes on withdrawing them."""
    if refusal := why_not_suspend(member=member, actor=actor):
        raise RefusedError(refusal)
    with transaction.atomic():
        suspension = suspensions.suspend_member(member=member, reason=reason, actor=actor)
        exclusions.note_suspension(suspension=suspension)
    start_sweep(member.pk)
    return suspension


def why_not_suspend(*, member: Member, actor: User | None) -> str:
    if Participant.objects.filter(member=member).exists():
        return "That is a participant in a panel, whom its researcher can exclude."
    return suspensions.why_not_suspend(member.user, actor)


def undo_suspension(*, suspension: Suspension, actor: User | None) -> None:
    with transaction.atomic():
        suspensions.undo_suspension(suspension=suspension, actor=actor)
        exclusions.note_undone_suspension(suspension=suspension, actor=actor)
    start_sweep(suspension.member_id)
