"""Changing a member's token or email address, and deleting their account."""

from collections.abc import Iterator

from allauth.account.models import EmailAddress
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from rest_framework.authtoken.models import Token

from experiments import results
from experiments.serving.consent import consent_history
from movielens.accounts.sweeps import start_sweep
from movielens.common.limits import count_against_limit
from tagging.common.locks import lock_login, lock_member_row
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Member, Sweep
from tagging.moderation.sweeps import ask_for_sweep
from tagging.serving.activity import history
from tagging.site.mail import delete_mail_of


@transaction.atomic
def replace_token(*, user: User) -> str:
    # The lock serialises the two requests of a double click.
    lock_login(user)
    revoke_token(user=user)
    return Token.objects.create(user=user).key


def revoke_token(*, user: User) -> None:
    Token.objects.filter(user=user).delete()


def records(member: Member) -> Iterator[tuple[object, ...]]:
    """All that a member can download, as rows under HISTORY_COLUMNS."""
    yield from history(member)
    yield from consent_history(member)


def leave(*, user: User, password: str, remove_contributions: bool) -> bool:
    count_against_limit("password checks", user.pk)
    if not user.check_password(password):
        raise RefusedError("That is not your password.")
    return delete_account(user=user, remove_contributions=remove_contributions)


def delete_account(*, user: User, remove_contributions: bool) -> bool:
    """Delete the user at once. Returns False if a background job still has events to erase."""
    member = delete_login(user=user, remove_contributions=remove_contributions)
    return not member or start_sweep(member.pk)


def delete_login(*, user: User, remove_contributions: bool) -> Member | None:
    """Returns the user's member, if any. Call `start_sweep` for them after the transaction commits."""
    # A study that has ended is frozen under pseudonyms first, and keeps its result.
    with results.before_change() if remove_contributions else transaction.atomic():
        lock_site()
        if refusal := why_not_delete(user):
            raise RefusedError(refusal)
        lock_login(user)
        # There is none if the user never opened a page, or if this form was sent twice.
        if member := Member.objects.filter(user=user).first():
            close_member(member, remove_contributions=remove_contributions)
        # The admin's change history holds the username.
        changes = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(User))
        changes.filter(object_id=str(user.pk)).update(object_repr="a deleted account")
        delete_mail_of(user)
        user.delete()
    return member


def why_not_delete(user: User) -> str:
    administrators = User.objects.filter(is_superuser=True, is_staff=True, is_active=True)
    if user.is_superuser and not administrators.exclude(pk=user.pk):
        return "This is the site's only administrator. Make another one first."
    return ""


def close_member(member: Member, *, remove_contributions: bool) -> None:
    """The lock makes the member's other requests wait, and they then find the account deleted."""
    lock_member_row(member.pk)
    member.declines.all().delete()
    member.suspensions.update(reason="")
    erases = Sweep.Erases.EVERYTHING if remove_contributions else Sweep.Erases.PRIVATE
    ask_for_sweep(member_id=member.pk, erases=erases)
    if remove_contributions:
        results.note_removal(member=member)


class ResetTokens(PasswordResetTokenGenerator):
    """Unlike allauth's tokens, these depend on `User.email` alone, so a link expires when that changes."""

    key_salt = "reset by a confirmed address"


@transaction.atomic
def set_address(*, user: User, email: str) -> None:
    """Replace the address with an unconfirmed one, or with none. Every link mailed so far stops working."""
    lock_login(user)
    EmailAddress.objects.filter(user=user).delete()
    user.email = email
    user.save(update_fields=["email"])
