import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.contrib.auth.models import User
from django.core.management.base import CommandError

from movielens.accounts.forms import AdminPasswordForm

TRIES = 3


class Command(changepassword.Command):
    """Django's own writes back the whole login, as it was before the prompt."""

    help = "Change a login's password."

    def handle(self, *args: Any, username: str | None, **options: Any) -> str:
        username = username or getpass.getuser()
        if not (user := User.objects.filter(username=username).first()):
            raise CommandError(f"There is no login called “{username}”.")
        for _ in range(TRIES):
            typed = {"password1": getpass.getpass("Password: "), "password2": getpass.getpass("Again: ")}
            if (form := AdminPasswordForm(user, typed)).is_valid():
                form.save()
                return f"The password of {user} is changed."
            for errors in form.errors.values():
                self.stderr.write(" ".join(map(str, errors)))
        raise CommandError(f"The password of {user} is not changed.")
