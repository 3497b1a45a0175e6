"""Invitations to the survey. Each waits in the database until a worker has handed it to the mail server."""

from contextlib import suppress
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage, get_connection
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string

from tagging import clock
from tagging.errors import RefusedError
from tagging.models import Member, SurveyInvitation
from tagging.selectors.site import current_site
from tagging.selectors.survey import MAX_TAGS, invitable_users, users_to_invite
from tagging.services.site import audit, lock_site

SUBJECT = "[TagLens] Which tags are worth showing?"
MAIL_TIMEOUT_SECONDS = 30

State = SurveyInvitation.State


@transaction.atomic
def invite_members(*, actor: User | None) -> int:
    """Queue an invitation for everyone who can get one and has not, and give their number."""
    if not lock_site().survey_open:
        raise RefusedError("Open the survey before you invite anyone to it.")
    newcomers = users_to_invite().filter(member=None)
    Member.objects.bulk_create(
        (Member(user=user, joined_at=user.date_joined) for user in newcomers), ignore_conflicts=True
    )
    SurveyInvitation.objects.filter(state=State.REFUSED).delete()
    members = Member.objects.filter(user__in=users_to_invite()).order_by("pk")
    queued = SurveyInvitation.objects.bulk_create(SurveyInvitation(member=member) for member in members)
    if not queued:
        raise RefusedError(
            "Nobody is left to invite: each member has an invitation, no address, or opted out."
        )
    audit(actor=actor, subject="survey", action=f"Queued invitations: {len(queued):,}")
    return len(queued)


def invitations_wait() -> bool:
    return current_site().survey_open and SurveyInvitation.objects.filter(state=State.WAITING).exists()


def send_invitations() -> None:
    """Send all that wait. If the mail server is down, they go on waiting."""
    waiting = SurveyInvitation.objects.filter(state=State.WAITING)
    for pk, member_id in list(waiting.order_by("pk").values_list("pk", "member")):
        if not current_site().survey_open:
            return
        if not (user := invitable_users().filter(member=member_id).first()):
            waiting.filter(pk=pk).delete()
        elif not _send(SurveyInvitation.objects.filter(pk=pk), user):
            return


def _send(invitation: QuerySet[SurveyInvitation], user: User) -> bool:
    """False if the mail server failed. A connection each, so that an outage shows before anything is sent."""
    context = {"name": user.get_username(), "url": settings.TAGLENS_URL, "tags": MAX_TAGS}
    body = render_to_string("survey/invitation.txt", context)
    waiting = invitation.filter(state=State.WAITING)
    try:
        server = get_connection(timeout=MAIL_TIMEOUT_SECONDS)
        server.open()
    except OSError as error:
        waiting.update(problem=f"The mail server could not be reached: {error}")
        return False
    try:
        # Claimed first: of two workers one sends, and a worker killed now can't cause a second copy.
        if waiting.update(state=State.UNCONFIRMED, problem=""):
            EmailMessage(SUBJECT, body, to=[user.email], connection=server).send()
            invitation.update(state=State.SENT, sent_at=clock.now())
    except SMTPResponseException as error:
        invitation.update(
            state=State.REFUSED, problem=f"The mail server answered with code {error.smtp_code}."
        )
    except (SMTPRecipientsRefused, ValueError):
        invitation.update(state=State.REFUSED, problem="The address was not accepted.")
    except OSError as error:
        invitation.update(problem=f"The connection broke while sending: {error}")
        return False
    finally:
        with suppress(OSError):
            server.close()
    return True
