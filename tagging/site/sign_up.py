"""Who may make an account, and the links that let people in."""

import secrets
from datetime import date

from django.contrib.auth.models import User
from django.db import transaction

from tagging import clock
from tagging.common.site import audit
from tagging.errors import RefusedError
from tagging.models import SignUpLink, Site
from tagging.site.selectors import current_site

_WHY_NOT = {
    SignUpLink.State.USED_UP: "This sign-up link has been used up. If it was you who used it, sign in.",
    SignUpLink.State.EXPIRED: "This sign-up link has expired.",
    SignUpLink.State.REVOKED: "This sign-up link has been revoked.",
}


class SignUpRefusedError(RefusedError):
    pass


@transaction.atomic
def make_link(*, label: str, max_uses: int, last_day: date, actor: User | None) -> SignUpLink:
    if last_day < clock.now().date():
        raise RefusedError("That last day has passed.")
    link = SignUpLink.objects.create(
        label=label, key=secrets.token_hex(12), max_uses=max_uses, last_day=last_day
    )
    audit(
        actor=actor,
        subject=Site.SUBJECT,
        action=f"Made the link “{label}” (uses: {max_uses:,}, last day: {last_day})",
    )
    return link


@transaction.atomic
def revoke_link(*, link: SignUpLink, actor: User | None) -> None:
    if SignUpLink.objects.filter(pk=link.pk, revoked=False).update(revoked=True):
        audit(actor=actor, subject=Site.SUBJECT, action=f"Revoked the link “{link.label}”")


@transaction.atomic
def admit(*, user: User, key: str) -> None:
    """Save the new user and count a use of the link. The row lock keeps a link from being overused."""
    link = SignUpLink.objects.select_for_update().filter(key=key).first() if key else None
    check_sign_up(site=current_site(), key=key)
    user.save()
    if link and link.state == SignUpLink.State.USABLE:
        link.uses += 1
        link.save(update_fields=["uses"])


def check_sign_up(*, site: Site, key: str) -> None:
    """Raise if someone with this link's key, or with none, can't sign up now."""
    if site.sign_up == Site.SignUp.OPEN:
        return
    if site.sign_up == Site.SignUp.CLOSED:
        raise SignUpRefusedError("Sign-up is closed.")
    if not key:
        raise SignUpRefusedError("To join, you need a sign-up link. If you were sent one, open it.")
    if not (link := SignUpLink.objects.filter(key=key).first()):
        raise SignUpRefusedError("There is no such sign-up link. It may have been cut short.")
    if link.state in _WHY_NOT:
        raise SignUpRefusedError(_WHY_NOT[link.state])
