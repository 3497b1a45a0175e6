"""Invitations to the survey. Each waits in the database until a worker has handed it to the mail server."""

from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.core.signing import BadSignature, Signer
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.template.loader import render_to_string
from django.urls import reverse

from tagging import clock
from tagging.common.site import audit, lock_site
from tagging.errors import RefusedError
from tagging.models import Member, Site, SurveyInvitation
from tagging.site.mail import account_header, confirmed_users, has_mail_server, sender, subject_line
from tagging.site.selectors import current_site
from tagging.survey.selectors import MAX_TAGS

SUBJECT = "Which tags are worth showing?"
_UNSUBSCRIBE_SALT = "unsubscribe from invitations"

State = SurveyInvitation.State


def invitable_users() -> QuerySet[User]:
    """Users rather than members, because a user who has never opened a page has no member yet."""
    reachable = confirmed_users().filter(is_active=True)
    return reachable.exclude(member__opted_out=True).exclude(member__unsubscribed=True)


def users_to_invite() -> QuerySet[User]:
    """Those who were never invited, and those whose invitation was refused."""
    invited = SurveyInvitation.objects.exclude(state=State.REFUSED)
    return invitable_users().filter(~Exists(invited.filter(member__user=OuterRef("pk"))))


def invitation_problems(limit: int) -> list[SurveyInvitation]:
    """If a worker was killed while sending, the invitation is unconfirmed but has no `problem`."""
    failed = SurveyInvitation.objects.filter(~Q(problem="") | Q(state=State.UNCONFIRMED))
    return list(failed.select_related("member__user").order_by("pk")[:limit])


@transaction.atomic
def invite_members(*, actor: User | None) -> int:
    """Queue an invitation for everyone who can get one and has not, and return how many."""
    if not lock_site().survey_open:
        raise RefusedError("Open the survey before you invite anyone to it.")
    if not has_mail_server():
        raise RefusedError("Nobody was invited, because the site has no mail server. Set EMAIL_URL first.")
    newcomers = users_to_invite().filter(member=None).order_by("pk")
    Member.objects.bulk_create(
        (Member(user=user, joined_at=user.date_joined) for user in newcomers), ignore_conflicts=True
    )
    SurveyInvitation.objects.filter(state=State.REFUSED).delete()
    members = Member.objects.filter(user__in=users_to_invite()).order_by("pk")
    queued = SurveyInvitation.objects.bulk_create(SurveyInvitation(member=member) for member in members)
    if not queued:
        raise RefusedError(
            "Nobody is left to invite: everyone has an invitation, wants none, or has confirmed no address."
        )
    audit(actor=actor, subject="survey", action=f"Queued invitations: {len(queued):,}")
    return len(queued)


def set_unsubscribed(*, member: Member, unsubscribed: bool) -> None:
    """Stop or allow the member's invitations. This does not affect studies."""
    member.unsubscribed = unsubscribed
    member.save(update_fields=["unsubscribed"])


def invitations_wait() -> bool:
    return current_site().survey_open and SurveyInvitation.objects.filter(state=State.WAITING).exists()


def send_invitations() -> None:
    """Send all that wait. If the mail server can't be used, the rest wait for the next call."""
    if not has_mail_server():
        return
    waiting = SurveyInvitation.objects.filter(state=State.WAITING)
    for pk, member_id in list(waiting.order_by("pk").values_list("pk", "member")):
        if not (site := current_site()).survey_open:
            return
        if not (user := invitable_users().filter(member=member_id).first()):
            waiting.filter(pk=pk).delete()
            continue
        try:
            with get_connection() as server:
                _send(pk, _message(site, user, member_id), server)
        except OSError as error:
            unsent = SurveyInvitation.objects.filter(pk=pk, state__in=[State.WAITING, State.UNCONFIRMED])
            unsent.update(problem=f"The mail server can’t be used: {error}")
            return


def _send(pk: int, message: EmailMessage, server: BaseEmailBackend) -> None:
    invitation = SurveyInvitation.objects.filter(pk=pk)
    # Claim it first, so that neither a second worker nor a retry after a crash can send another copy.
    if not invitation.filter(state=State.WAITING).update(state=State.UNCONFIRMED, tried_at=clock.now()):
        return
    try:
        server.send_messages([message])
    except (SMTPRecipientsRefused, SMTPResponseException, ValueError) as error:
        invitation.update(state=State.REFUSED, problem=_why_refused(error))
    else:
        invitation.update(state=State.SENT, problem="", sent_at=clock.now())


def _why_refused(error: SMTPRecipientsRefused | SMTPResponseException | ValueError) -> str:
    """Keep only the server's code, because its text may contain the member's address."""
    if isinstance(error, SMTPRecipientsRefused):
        ((code, _),) = error.recipients.values()
        return f"The mail server refused the address (code {code})."
    if isinstance(error, SMTPResponseException):
        return f"The mail server refused the sender or the message (code {error.smtp_code})."
    return "The member’s address or TAGLENS_FROM_EMAIL is not valid."


def _message(site: Site, user: User, member_id: int) -> EmailMessage:
    url = settings.TAGLENS_URL
    unsubscribe = url + reverse("unsubscribe", args=[unsubscribe_token(member_id)])
    context = {"name": user.get_username(), "url": url, "tags": MAX_TAGS, "unsubscribe": unsubscribe}
    headers = {"List-Unsubscribe": f"<{unsubscribe}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
    body = render_to_string("survey/invitation.txt", context | {"site": site})
    headers |= account_header(user)
    return EmailMessage(subject_line(site, SUBJECT), body, sender(site), to=[user.email], headers=headers)


def unsubscribe_token(member_id: int) -> str:
    """It never expires, and can do nothing but stop this member's invitations."""
    return Signer(salt=_UNSUBSCRIBE_SALT).sign(str(member_id))


def member_to_unsubscribe(token: str) -> Member | None:
    try:
        return Member.objects.filter(pk=int(Signer(salt=_UNSUBSCRIBE_SALT).unsign(token))).first()
    except BadSignature:
        return None
