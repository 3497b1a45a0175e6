import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.shortcuts import redirect

logger = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def save_user(self, request: HttpRequest, user: User, form: Any) -> User:
        """Hashing a password is slow, so both requests of a double click find the username free."""
        super().save_user(request, user, form, commit=False)
        try:
            with transaction.atomic():
                user.save()
        except IntegrityError:
            messages.info(request, "That username was taken a moment ago. If you clicked twice, sign in.")
            raise ImmediateHttpResponse(redirect_to_login(get_next_redirect_url(request) or "/")) from None
        return user

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:
            logger.error("Could not send an email: %s", error)
            messages.error(self.request, "The site can’t send email just now. Please try again later.")
            raise ImmediateHttpResponse(redirect(self.request.path)) from error
