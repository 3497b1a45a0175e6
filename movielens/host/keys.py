"""Making, finding and revoking the keys of a host site."""

import re
import secrets
from hashlib import sha256

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from movielens.models import HostKey
from tagging import clock
from tagging.common.site import audit, lock_site, update_site
from tagging.errors import RefusedError
from tagging.models import Application, Member, Site
from tagging.transfer.importing.files import checked_source
from tagging.transfer.importing.storing import DEFAULT_SOURCE


def live_keys() -> QuerySet[HostKey]:
    return HostKey.objects.filter(revoked_at=None).order_by("name")


def find_key(secret: bytes) -> HostKey | None:
    # A key is random and long, so a fast hash is as safe as a slow one.
    return live_keys().filter(digest=sha256(secret).hexdigest()).first()


@transaction.atomic
def create_key(*, name: str, source: str | None = None, actor: User | None) -> tuple[HostKey, str]:
    """Return the key's row and the key itself, which is not stored."""
    lock_site()
    if not re.fullmatch(r"[-\w]{1,50}", name, flags=re.ASCII):
        raise RefusedError("A key's name is up to 50 letters, digits, hyphens or underscores.")
    if live_keys().filter(name=name).exists():
        raise RefusedError(f"There already is a key “{name}”. Choose another name, or revoke that key.")
    if not source:
        source, *others = likely_sources()
        if others:
            raise RefusedError(
                f"Tags were imported from several sources: {', '.join([source, *others])}. "
                "Say with --source which of them holds the host's users."
            )
    secret = f"taglens_{secrets.token_hex(32)}"
    key = HostKey.objects.create(
        name=name,
        digest=sha256(secret.encode()).hexdigest(),
        source=checked_source(source),
        created_at=clock.now(),
    )
    update_site(has_host=True)
    audit(actor=actor, subject=Site.SUBJECT, action=f"Made the host key “{name}”")
    return key, secret


@transaction.atomic
def revoke_key(*, key: HostKey, actor: User | None) -> None:
    if live_keys().filter(pk=key.pk).update(revoked_at=clock.now()):
        audit(actor=actor, subject=Site.SUBJECT, action=f"Revoked the host key “{key.name}”")


def likely_sources() -> list[str]:
    """Whose ids a new key may mean: the last key's users if it has any, or else the imported taggers."""
    members = Member.objects.exclude(source="")
    if (last := HostKey.objects.order_by("pk").last()) and members.filter(source=last.source).exists():
        return [last.source]
    imported = Application.objects.filter(member=OuterRef("pk"), origin=Application.Origin.IMPORTED)
    sources = members.filter(Exists(imported)).values_list("source", flat=True).distinct()
    return sorted(sources) or [DEFAULT_SOURCE]
