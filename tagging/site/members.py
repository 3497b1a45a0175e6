from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError

from tagging import clock
from tagging.common.patience import best_effort
from tagging.models import Member


def member_of(user: User) -> Member:
    """Any active login is a member, however it was made."""
    try:
        member = Member.objects.get_or_create(user=user, defaults={"joined_at": clock.now()})[0]
    except IntegrityError:
        # The login was deleted after this request was let in.
        raise PermissionDenied("This account has been deleted.") from None
    member.user = user
    return member


def viewer_of(user: User | AnonymousUser) -> Member | None:
    """A login that has no member yet reads as a visitor while none can be stored."""
    with best_effort(unless_acting=True):
        return member_of(user) if user.is_authenticated else None
    return None


def set_opted_out(*, member: Member, opted_out: bool) -> None:
    """From now on the member is outside, or again inside, every study."""
    member.opted_out = opted_out
    member.save(update_fields=["opted_out"])
