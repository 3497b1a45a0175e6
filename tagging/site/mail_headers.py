"""The site's name in the mail that it sends."""

from email.utils import parseaddr, quote

from django.conf import settings

from tagging.models import Site
from tagging.models.operations import DEFAULT_SITE_NAME


def subject_line(site: Site, subject: str) -> str:
    return f"[{site.name}] {subject}"


def sender(site: Site) -> str:
    """TAGLENS_FROM_EMAIL, in which the site's name takes the place of the software's."""
    given: str = settings.DEFAULT_FROM_EMAIL
    name, address = parseaddr(given)
    if name == DEFAULT_SITE_NAME != site.name and address:
        return f'"{quote(site.name)}" <{address}>'
    return given
