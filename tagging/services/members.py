from django.contrib.auth.models import AnonymousUser, User

from tagging import clock
from tagging.models import Member


def member_of(user: User) -> Member:
    """Any active login is a member, however it was made."""
    member = Member.objects.get_or_create(user=user, defaults={"joined_at": clock.now()})[0]
    member.user = user
    return member


def viewer_of(user: User | AnonymousUser) -> Member | None:
    return member_of(user) if user.is_authenticated else None


def set_opted_out(*, member: Member, opted_out: bool) -> None:
    """From now on the member is outside, or again inside, every study."""
    member.opted_out = opted_out
    member.save(update_fields=["opted_out"])
