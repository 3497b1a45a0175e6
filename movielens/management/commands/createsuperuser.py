from django.contrib.auth.management.commands import createsuperuser
from django.contrib.auth.models import User


class Command(createsuperuser.Command):
    help = "Make an administrator's login."

    def _validate_username(self, username: str, *args: str) -> str | None:
        """Signing in ignores case, so `Bob` beside `bob` would lock out both."""
        if User.objects.filter(username__iexact=username).exists():
            return "That username is already taken."
        return super()._validate_username(username, *args)  # type: ignore[misc, no-any-return]
