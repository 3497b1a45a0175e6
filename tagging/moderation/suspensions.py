"""Suspending a member, and undoing that. Views call movielens.moderation, which also updates studies."""

from django.contrib.auth.models import User
from django.db import transaction

from tagging import clock
from tagging.common.locks import lock_login, lock_member_row
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Member, Suspension
from tagging.moderation.selectors import suspensions_in_force
from tagging.moderation.sweeps import ask_for_sweep

MAX_REASON_LENGTH = 500


@transaction.atomic
def suspend_member(*, member: Member, reason: str, actor: User | None) -> Suspension:
    """Close the account, and ask for its events to be withdrawn."""
    if not (reason := reason.strip()):
        raise RefusedError("Give a reason. The member reads it when they try to sign in.")
    if len(reason) > MAX_REASON_LENGTH:
        raise RefusedError(f"A reason has at most {MAX_REASON_LENGTH} characters.")
    login = _lock(member.pk, actor)
    if refusal := why_not_suspend(login, actor):
        raise RefusedError(refusal)
    if suspensions_in_force().filter(member=member).exists():
        raise RefusedError("That member is suspended already.")
    # Django then rejects their sessions, their token and their password.
    closed_login = User.objects.filter(member=member, is_active=True).update(is_active=False)
    ask_for_sweep(member_id=member.pk)
    return Suspension.objects.create(
        member=member, reason=reason, closed_login=bool(closed_login), actor=actor, created_at=clock.now()
    )


@transaction.atomic
def undo_suspension(*, suspension: Suspension, actor: User | None) -> None:
    """Open the account if the suspension closed it, and ask for its events to be brought back."""
    _lock(suspension.member_id, actor)
    if not suspensions_in_force().filter(pk=suspension.pk).update(undone_at=clock.now(), undone_by=actor):
        raise RefusedError("That has been undone already.")
    if suspension.closed_login:
        User.objects.filter(member=suspension.member_id).update(is_active=True)
    ask_for_sweep(member_id=suspension.member_id)


def why_not_suspend(login: User | None, actor: User | None) -> str:
    if login and login == actor:
        return "You can’t suspend yourself."
    return "An administrator can’t be suspended." if login and login.is_superuser else ""


def _lock(member_id: int, actor: User | None) -> User | None:
    """Lock the member, which waits for any request of theirs, and return their login."""
    lock_site()
    # Two moderators may be suspending each other.
    if actor and suspensions_in_force().filter(member__user=actor).exists():
        raise RefusedError("Your own account has been suspended.")
    if login := User.objects.filter(member=member_id).first():
        lock_login(login)
    lock_member_row(member_id)
    return login
