"""Invitations to the survey. Each waits in the database until a worker has handed it to the mail server."""

from contextlib import suppress
from enum import Enum, auto
from smtplib import SMTPAuthenticationError, SMTPDataError, SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage, get_connection
from django.core.mail.message import sanitize_address
from django.db import transaction
from django.db.models import F, QuerySet
from django.template.loader import render_to_string
from django.urls import reverse

from tagging import clock
from tagging.common.site import audit, lock_site
from tagging.errors import RefusedError
from tagging.models import Member, Site, SurveyInvitation
from tagging.site.mail_files import account_header, has_mail_server
from tagging.site.mail_headers import sender, subject_line
from tagging.site.selectors import current_site
from tagging.survey.recipients import invitable_users, unsubscribe_token, users_to_invite
from tagging.survey.selectors import MAX_TAGS

SUBJECT = "Which tags are worth showing?"
# A server that puts off this many in a row is throttling the site, and is left alone until the next round.
MAX_DEFERRALS = 10
_LOGIN_REQUIRED = 530

State = SurveyInvitation.State


class _Attempt(Enum):
    ANSWERED = auto()
    DEFERRED = auto()
    SERVER_FAILED = auto()


@transaction.atomic
def invite_members(*, actor: User | None) -> int:
    """Queue an invitation for everyone who can get one and has not, and give their number."""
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
    """Stop or allow the member's invitations. Their part in studies stays as it is."""
    member.unsubscribed = unsubscribed
    member.save(update_fields=["unsubscribed"])


def invitations_wait() -> bool:
    return current_site().survey_open and SurveyInvitation.objects.filter(state=State.WAITING).exists()


def send_invitations() -> None:
    """Send all that wait. Those tried last go last, so that none can hold up the others for ever."""
    if not has_mail_server():
        return
    waiting = SurveyInvitation.objects.filter(state=State.WAITING)
    in_turn = waiting.order_by(F("tried_at").asc(nulls_first=True), "pk")
    deferrals = 0
    for pk, member_id in list(in_turn.values_list("pk", "member")):
        if not (site := current_site()).survey_open:
            return
        if not (user := invitable_users().filter(member=member_id).first()):
            waiting.filter(pk=pk).delete()
            continue
        attempt = _send(SurveyInvitation.objects.filter(pk=pk), _message(site, user, member_id))
        deferrals = deferrals + 1 if attempt is _Attempt.DEFERRED else 0
        if attempt is _Attempt.SERVER_FAILED or deferrals == MAX_DEFERRALS:
            return


def _message(site: Site, user: User, member_id: int) -> EmailMessage:
    url = settings.TAGLENS_URL
    unsubscribe = url + reverse("unsubscribe", args=[unsubscribe_token(member_id)])
    context = {"name": user.get_username(), "url": url, "tags": MAX_TAGS, "unsubscribe": unsubscribe}
    headers = {"List-Unsubscribe": f"<{unsubscribe}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
    body = render_to_string("survey/invitation.txt", context | {"site": site})
    headers |= account_header(user)
    return EmailMessage(subject_line(site, SUBJECT), body, sender(site), to=[user.email], headers=headers)


def _send(invitation: QuerySet[SurveyInvitation], message: EmailMessage) -> _Attempt:
    """A connection each, so that an outage shows before anything is sent."""
    waiting = invitation.filter(state=State.WAITING)
    try:
        # Checked now, since later it would look like a fault in the member's address.
        sanitize_address(message.from_email, "utf-8")
        server = get_connection()
        server.open()
    except (OSError, ValueError) as error:
        waiting.update(problem=_why_unusable(error))
        return _Attempt.SERVER_FAILED
    try:
        # Claimed first: of two workers one sends, and a worker killed now can't cause a second copy.
        if waiting.update(state=State.UNCONFIRMED, problem="", tried_at=clock.now()):
            server.send_messages([message])
            invitation.update(state=State.SENT, sent_at=clock.now())
    except (SMTPRecipientsRefused, SMTPResponseException) as error:
        return _record_refusal(invitation, error)
    except ValueError:
        invitation.update(state=State.REFUSED, problem="The address is not valid.")
    except OSError as error:
        invitation.update(problem=f"The connection broke while sending: {error}")
        return _Attempt.SERVER_FAILED
    finally:
        with suppress(OSError):
            server.close()
    return _Attempt.ANSWERED


def _why_unusable(error: OSError | ValueError) -> str:
    if isinstance(error, SMTPAuthenticationError):
        return f"The mail server refused the login in EMAIL_URL, with code {error.smtp_code}."
    if isinstance(error, OSError):
        return f"The mail server could not be reached: {error}"
    return "TAGLENS_FROM_EMAIL or EMAIL_URL is not valid."


def _record_refusal(
    invitation: QuerySet[SurveyInvitation], error: SMTPRecipientsRefused | SMTPResponseException
) -> _Attempt:
    """Only the code is kept: the server's words may repeat the member's address."""
    if isinstance(error, SMTPRecipientsRefused):
        ((code, _),) = error.recipients.values()
    else:
        code = error.smtp_code
    if code == _LOGIN_REQUIRED or not isinstance(error, SMTPRecipientsRefused | SMTPDataError):
        problem = f"The mail server takes no mail from this site (code {code}). Check the sender and login."
        invitation.update(state=State.WAITING, problem=problem)
        return _Attempt.SERVER_FAILED
    if 400 <= code < 500:
        invitation.update(state=State.WAITING, problem=f"The mail server said to try later (code {code}).")
        return _Attempt.DEFERRED
    invitation.update(state=State.REFUSED, problem=f"The mail server refused it (code {code}).")
    return _Attempt.ANSWERED
