"""Allauth's forms, changed so that an email address is ignored until it is confirmed."""

from typing import Any

from allauth.account import forms as allauth
from allauth.account.adapter import get_adapter
from allauth.account.models import EmailAddress
from django import forms
from django.contrib.auth.forms import AdminPasswordChangeForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest

from movielens.accounts.services import revoke_token
from movielens.common.limits import TooOftenError, count_against_limit
from tagging.common.locks import lock_login
from tagging.site.mail import owner_of


class SignupForm(allauth.SignupForm):  # type: ignore[misc]
    def validate_unique_email(self, value: str) -> str:
        if owner_of(value):
            raise get_adapter().validation_error("email_taken")
        return value


class AddEmailForm(allauth.AddEmailForm):  # type: ignore[misc]
    """Asking twice for the same address keeps the first link working."""

    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"].lower()
        if owner := owner_of(email):
            raise get_adapter().validation_error("duplicate_email" if owner == self.user else "email_taken")
        return email

    def save(self, request: HttpRequest) -> Any:
        email, addresses = self.cleaned_data["email"], EmailAddress.objects
        with transaction.atomic():
            lock_login(self.user)
            if not (address := addresses.filter(user=self.user, email=email).first()):
                address = addresses.add_new_email(request, self.user, email, send_verification=False)
        address.send_confirmation(request)
        return address


class ResetPasswordKeyForm(allauth.ResetPasswordKeyForm):  # type: ignore[misc]
    def save(self) -> None:
        super().save()
        revoke_token(user=self.user)


class ResetPasswordForm(allauth.ResetPasswordForm):  # type: ignore[misc]
    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"]
        try:
            count_against_limit("account emails", email.upper().casefold())
        except TooOftenError as error:
            raise forms.ValidationError(f"Nothing was sent. {error}") from error
        self.users = [owner] if (owner := owner_of(email)) else []
        return email


class AdminPasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    def save(self, commit: bool = True) -> User:
        """Saving every column would reactivate a user who was suspended during the slow hashing."""
        user: User = super().save(commit=False)
        if commit:
            user.save(update_fields=["password"])
            revoke_token(user=user)
        return user
