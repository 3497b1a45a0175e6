"""The forms for a login. Allauth's own would also take a pending or former address for the account's."""

from typing import Any

from allauth.account import forms as allauth
from allauth.account.adapter import get_adapter
from django import forms
from django.contrib.auth.forms import AdminPasswordChangeForm, UserChangeForm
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


class AdminLoginForm(UserChangeForm):  # type: ignore[type-arg]
    """A page left open must not undo what was since done to the login's access, such as a removed role."""

    FLAGS = ("is_active", "is_staff", "is_superuser")
    GRANTS = ("groups", "user_permissions")

    access_shown = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        flags = [getattr(self.instance, name) for name in self.FLAGS]
        grants = [sorted(each.pk for each in getattr(self.instance, name).all()) for name in self.GRANTS]
        self.initial["access_shown"] = str(flags + grants)

    def clean(self) -> dict[str, Any] | None:
        is_stale = self.cleaned_data.get("access_shown") and "access_shown" in self.changed_data
        if is_stale and {*self.FLAGS, *self.GRANTS} & set(self.changed_data):
            raise forms.ValidationError(
                "Nothing was saved, because this login’s permissions changed after you opened the page. "
                "Open it again from the list of users."
            )
        return super().clean()


class NewAddressForm(forms.Form):
    email = forms.EmailField(
        label="New address", max_length=254, widget=forms.EmailInput(attrs={"autocomplete": "email"})
    )
