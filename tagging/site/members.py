"""The member behind a user."""

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError

from tagging import clock
from tagging.common.outages import best_effort
from tagging.models import Member


def member_of(user: User) -> Member:
    """The user's member, created on first use, since the admin and commands make users too."""
    try:
        member = Member.objects.get_or_create(user=user, defaults={"joined_at": clock.now()})[0]
    except IntegrityError:
        # The user was deleted after this request was authenticated.
        raise PermissionDenied("This account has been deleted.") from None
    member.user = user
    return member


def viewer_of(user: User | AnonymousUser) -> Member | None:
    """The member who is reading a page. A new user reads as a visitor if its member can't be stored."""
    if not user.is_authenticated:
        return None
    if not (member := Member.objects.filter(user=user).first()):
        with best_effort() as attempt:
            member = member_of(user)
        return None if attempt.failed else member
    member.user = user
    return member


def set_opted_out(*, member: Member, opted_out: bool) -> None:
    """A member who has opted out takes part in no study."""
    member.opted_out = opted_out
    member.save(update_fields=["opted_out"])
