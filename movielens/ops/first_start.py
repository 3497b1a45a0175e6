"""What `up` does to a home before serving it."""

import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from movielens.demo import load_demo
from tagging.common.site import update_site
from tagging.errors import RefusedError
from tagging.models import Movie, Site
from tagging.site.members import member_of
from tagging.site.selectors import current_site


def is_empty() -> bool:
    return not Movie.objects.exists() and not User.objects.exists()


@transaction.atomic
def become_demo() -> None:
    """One transaction, so that an interrupted start leaves the home empty for the next."""
    update_site(kind=Site.Kind.DEMO, loaded=True)
    load_demo()


def is_done(data: str | None) -> bool:
    return User.objects.exists() and not (data and needs_data())


def needs_data() -> bool:
    site = current_site()
    if site.kind == Site.Kind.DEMO:
        raise RefusedError(
            f"{settings.TAGLENS_HOME} holds the demo, and real data never mixes with it. "
            "Unset TAGLENS_HOME, or set it to another folder."
        )
    return not site.loaded


@transaction.atomic
def create_first_logins() -> dict[str, str]:
    """On a site without logins, make an admin and a member, and return their passwords."""
    if User.objects.exists():
        return {}
    passwords = {name: secrets.token_hex(8) for name in ("admin", "member")}
    member_of(User.objects.create_superuser("admin", password=passwords["admin"]))
    member_of(User.objects.create_user("member", password=passwords["member"]))
    return passwords
