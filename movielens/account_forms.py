"""The forms for a login. Allauth's own would also take a pending or former address for the account's."""

from allauth.account import forms as allauth
from allauth.account.adapter import get_adapter
from django import forms
from django.contrib.auth.forms import AdminPasswordChangeForm
from django.contrib.auth.models import User

from movielens.addresses import accounts_at
from movielens.limits import TooOftenError, count_against_limit


class SignupForm(allauth.SignupForm):  # type: ignore[misc]
    def validate_unique_email(self, value: str) -> str:
        if accounts_at(value).exists():
            raise get_adapter().validation_error("email_taken")
        return value


class ResetPasswordForm(allauth.ResetPasswordForm):  # type: ignore[misc]
    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"]
        try:
            count_against_limit("reset emails", email.upper().casefold())
        except TooOftenError as error:
            raise forms.ValidationError(f"Nothing was sent. {error}") from error
        self.users = list(accounts_at(email).filter(is_active=True))
        return email


class AdminPasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    def save(self, commit: bool = True) -> User:
        """Saving every column would reopen a login that was suspended during the slow hashing."""
        user: User = super().save(commit=False)
        if commit:
            user.save(update_fields=["password"])
        return user


class NewAddressForm(forms.Form):
    email = forms.EmailField(
        label="New address", max_length=254, widget=forms.EmailInput(attrs={"autocomplete": "email"})
    )
