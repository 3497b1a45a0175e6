"""Changes to a member's email address. Allauth's `EmailAddress` rows record whether it is confirmed."""

from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction

from tagging.common.locks import lock_login


class ResetTokens(PasswordResetTokenGenerator):
    """A link dies when `User.email` changes. The salt ends those that went to unconfirmed addresses."""

    key_salt = "reset by a confirmed address"


@transaction.atomic
def set_address(*, user: User, email: str) -> None:
    """Replace the address with an unconfirmed one, or with none. Every link mailed so far stops working."""
    lock_login(user)
    EmailAddress.objects.filter(user=user).delete()
    user.email = email
    user.save(update_fields=["email"])
