"""Who gets an invitation to the survey, and the token that lets them refuse more."""

from django.contrib.auth.models import User
from django.core.signing import BadSignature, Signer
from django.db.models import Exists, OuterRef, Q, QuerySet

from tagging.models import Member, SurveyInvitation
from tagging.site.addresses import confirmed_users

_SALT = "unsubscribe from invitations"


def invitable_users() -> QuerySet[User]:
    """Logins, since one that has never opened a page has no member yet."""
    reachable = confirmed_users().filter(is_active=True)
    return reachable.exclude(member__opted_out=True).exclude(member__unsubscribed=True)


def users_to_invite() -> QuerySet[User]:
    """Those never invited, and those whose invitation is known not to have gone out."""
    taken = SurveyInvitation.objects.exclude(state=SurveyInvitation.State.REFUSED)
    return invitable_users().filter(~Exists(taken.filter(member__user=OuterRef("pk"))))


def invitation_problems(limit: int) -> list[SurveyInvitation]:
    """One whose worker was killed while sending it is unconfirmed, with no problem on record."""
    troubled = SurveyInvitation.objects.filter(~Q(problem="") | Q(state=SurveyInvitation.State.UNCONFIRMED))
    return list(troubled.select_related("member__user").order_by("pk")[:limit])


def unsubscribe_token(member_id: int) -> str:
    """It never expires, and can do nothing but stop this member's invitations."""
    return Signer(salt=_SALT).sign(str(member_id))


def member_to_unsubscribe(token: str) -> Member | None:
    try:
        return Member.objects.filter(pk=int(Signer(salt=_SALT).unsign(token))).first()
    except BadSignature:
        return None
