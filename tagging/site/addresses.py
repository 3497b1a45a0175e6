"""Mail for a member goes only to an address that they have confirmed."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.db.models.functions import Lower


def confirmed_users() -> QuerySet[User]:
    return User.objects.filter(emailaddress__verified=True, emailaddress__email=Lower("email"))


def is_confirmed(user: User) -> bool:
    return confirmed_users().filter(pk=user.pk).exists()


def owner_of(email: str) -> User | None:
    """Only one account can confirm an address."""
    return confirmed_users().filter(email__iexact=email).first()
