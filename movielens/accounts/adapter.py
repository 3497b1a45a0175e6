"""How the site customises allauth: sign-up links, suspensions, rate limits and mail."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.http import HttpRequest
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html

from movielens.accounts.limits import forget_guesses, limit_guesses
from movielens.common.context import site_of
from movielens.common.limits import TooOftenError, count_against_limit, forget_count
from tagging.moderation.selectors import suspensions_in_force
from tagging.site.mail import account_header, has_mail_server, is_confirmed, sender, subject_line
from tagging.site.sign_up import SignUpRefusedError, admit, check_sign_up

logger = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_taken": "That username is taken. If you have just signed up with it, sign in.",
        "email_taken": "Another account has confirmed that address.",
        "duplicate_email": "That is your address already.",
    }

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        check_password = partial(super().authenticate, request, **credentials)
        try:
            return limit_guesses(request, credentials.get("username", ""), check_password)
        except TooOftenError as error:
            raise ValidationError(f"Too many failed sign-ins. {error}") from error

    def post_login(self, request: HttpRequest, user: User, **kwargs: Any) -> Any:
        if user.email and not kwargs["signup"] and has_mail_server() and not is_confirmed(user):
            request_to_confirm = format_html(
                'Please <a href="{}">confirm your email address</a>. '
                "Until you do, you can’t reset a forgotten password.",
                reverse("account_email"),
            )
            messages.warning(request, request_to_confirm)
        return super().post_login(request, user, **kwargs)

    def respond_user_inactive(self, request: HttpRequest, user: User) -> Any:
        """Allauth calls this only after checking the password, so only the member sees the reason."""
        if suspension := suspensions_in_force().filter(member__user=user).first():
            return render(request, "account/suspended.html", {"suspension": suspension}, status=403)
        return super().respond_user_inactive(request, user)

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """Render our own refusal, because allauth's page can't give a reason."""
        with _refusal_as_page(request):
            check_sign_up(site=site_of(request), key=_link_key(request))
        return True

    def save_user(self, request: HttpRequest, user: User, form: Any) -> User:
        """Hashing a password is slow, so both requests of a double click find the username free."""
        super().save_user(request, user, form, commit=False)
        try:
            with _refusal_as_page(request):
                admit(user=user, key=_link_key(request))
        except IntegrityError:
            messages.info(request, self.error_messages["username_taken"])
            # The sign-in page has no way back to a link's form.
            page = request.path if _link_key(request) else None
            raise ImmediateHttpResponse(
                redirect_to_login(get_next_redirect_url(request) or "/", page)
            ) from None
        return user

    def set_password(self, user: User, password: str) -> None:
        """Saving every column would undo a suspension or a change of address made during the slow hashing."""
        user.set_password(password)
        user.save(update_fields=["password"])
        forget_guesses(user.username)

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        """Send it to the stored address, since the typed one may differ in letter case."""
        if user.is_active:
            super().send_password_reset_mail(user, user.email, context)
        else:
            is_suspended = suspensions_in_force().filter(member__user=user).exists()
            self.send_mail("account/email/inactive", user.email, {"user": user, "is_suspended": is_suspended})

    def can_delete_email(self, email_address: EmailAddress) -> bool:
        """A button that was meant to cancel a change must not remove an address confirmed since."""
        return not email_address.verified or "shown_as_confirmed" in self.request.POST

    def send_confirmation_mail(self, request: HttpRequest, emailconfirmation: Any, signup: bool) -> None:
        """Report the outcome as a message. A sign-up must succeed even if its mail can't be sent."""
        address = emailconfirmation.email_address
        try:
            # Counted per row, so that a stranger who typed the same address can't use up the limit.
            count_against_limit("confirmations", address.pk)
        except TooOftenError:
            messages.info(request, f"A link for {address} was made in the last three minutes. Please use it.")
            return
        try:
            count_against_limit("account emails", address.email.upper().casefold())
            super().send_confirmation_mail(request, emailconfirmation, signup)
        except (TooOftenError, ImmediateHttpResponse) as error:
            forget_count("confirmations", address.pk)
            if isinstance(error, TooOftenError):
                messages.error(request, f"Nothing was sent. {error}")
            return
        if has_mail_server():
            messages.success(request, f"To confirm {address}, follow the link in the email.")
        else:
            advice = f"Ask its administrator for the link that confirms {address}."
            messages.warning(request, f"This site has no mail server. {advice}")

    def render_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> Any:
        headers = account_header(context["user"]) if "user" in context else {}
        return super().render_mail(template_prefix, email, context, headers)

    def format_email_subject(self, subject: str) -> str:
        return subject_line(site_of(self.request), subject)

    def get_from_email(self) -> str:
        return sender(site_of(self.request))

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except (OSError, ValueError) as error:
            logger.error("Could not send an email: %s", error)
            problem = f"The site can’t send email just now. Check that {email} is right, or try again later."
            messages.error(self.request, f"Nothing was sent. {problem}")
            raise ImmediateHttpResponse(redirect(self.request.path)) from error


def _link_key(request: HttpRequest) -> str:
    assert request.resolver_match
    return str(request.resolver_match.kwargs.get("key", ""))


@contextmanager
def _refusal_as_page(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except SignUpRefusedError as error:
        context = {"refusal": error, "next": get_next_redirect_url(request)}
        raise ImmediateHttpResponse(
            render(request, "account/signup_closed.html", context, status=403)
        ) from None
