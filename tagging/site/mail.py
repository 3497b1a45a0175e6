"""The site's mail: who can receive it, its headers, and the files that hold it if there is no mail server."""

from email.parser import BytesHeaderParser
from email.utils import getaddresses, parseaddr, quote
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Lower

from tagging.models import Site
from tagging.models.operations import DEFAULT_SITE_NAME

_ACCOUNT = "X-TagLens-Account"
# Django's file backend ends each message with this. Several messages may share a file.
_END = b"\n" + b"-" * 79 + b"\n"


def confirmed_users() -> QuerySet[User]:
    return User.objects.filter(emailaddress__verified=True, emailaddress__email=Lower("email"))


def is_confirmed(user: User) -> bool:
    return confirmed_users().filter(pk=user.pk).exists()


def owner_of(email: str) -> User | None:
    """Only one account can confirm an address."""
    return confirmed_users().filter(email__iexact=email).first()


def subject_line(site: Site, subject: str) -> str:
    return f"[{site.name}] {subject}"


def sender(site: Site) -> str:
    """TAGLENS_FROM_EMAIL, with the site's name in place of “TagLens”."""
    given: str = settings.DEFAULT_FROM_EMAIL
    name, address = parseaddr(given)
    if name == DEFAULT_SITE_NAME != site.name and address:
        return f'"{quote(site.name)}" <{address}>'
    return given


def has_mail_server() -> bool:
    """Without one, mail is written to files that only the administrator can read."""
    return not any(name in settings.EMAIL_BACKEND for name in (".filebased.", ".console.", ".dummy."))


def account_header(user: User) -> dict[str, str]:
    """Names a message's account, because its address may change or be shared by two accounts."""
    return {_ACCOUNT: str(user.pk)}


def mail_files() -> list[Path]:
    """This includes files written before the site had a mail server."""
    folder = Path(getattr(settings, "EMAIL_FILE_PATH", None) or settings.TAGLENS_HOME / "mail")
    return sorted(folder.glob("????????-??????-*.log"))


def delete_mail_of(user: User) -> None:
    """Call this before deleting the user. The mail is deleted when the transaction commits."""
    listed = user.emailaddress_set.values_list("email", flat=True)  # type: ignore[attr-defined]
    others = User.objects.exclude(pk=user.pk)
    addresses = {
        address.lower()
        for address in (user.email, *listed)
        if address and not others.filter(email__iexact=address).exists()
    }
    account = str(user.pk)
    transaction.on_commit(lambda: _delete_messages(account, addresses), robust=True)


def _delete_messages(account: str, addresses: set[str]) -> None:
    for path in mail_files():
        try:
            messages = [message for message in path.read_bytes().split(_END) if message]
        except FileNotFoundError:
            continue
        kept = [message for message in messages if not _is_for(message, account, addresses)]
        if kept == messages:
            continue
        if kept:
            path.write_bytes(b"".join(message + _END for message in kept))
        else:
            path.unlink(missing_ok=True)


def _is_for(message: bytes, account: str, addresses: set[str]) -> bool:
    headers = BytesHeaderParser().parsebytes(message)
    if _ACCOUNT in headers:
        return headers[_ACCOUNT] == account
    recipients = {address.lower() for _, address in getaddresses([str(headers.get("To", ""))])}
    return bool(recipients) and recipients <= addresses
