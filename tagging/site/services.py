"""Editing the site's name, words, contact address and privacy text, and who may sign up."""

import unicodedata
from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import transaction

from tagging.common.site import audit, lock_site
from tagging.errors import RefusedError
from tagging.models import Site
from tagging.text import privacy

# These bidirectional controls would reverse the rest of a page's title or an email's subject.
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}

_LABELS = {
    "name": "name",
    "contact": "contact address",
    "item_singular": "word for one item",
    "item_plural": "word for several items",
}


def choices_of(site: Site) -> dict[str, str]:
    labelled = {field: getattr(site, field) for field in _LABELS}
    return labelled | {"privacy": site.privacy_text, "sign_up": site.sign_up}


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if any(unicodedata.category(c) == "Cc" or unicodedata.bidirectional(c) in _REORDERING for c in name):
        raise RefusedError("A name can’t hold control characters.")
    if not any(map(str.isalnum, name)):
        raise RefusedError("A name needs a letter or a digit.")
    if "=?" in name:
        raise RefusedError("A name can’t hold “=?”, which mail programs read as a code.")
    return name


@transaction.atomic
def edit_site(*, values: Mapping[str, str], actor: User | None) -> bool:
    """Save the values that differ, and return whether any did."""
    site = lock_site()
    changes = {
        field: values[field] for field, now in choices_of(site).items() if values.get(field, now) != now
    }
    for field, value in changes.items():
        # The default text is stored as empty, so that later releases can improve it.
        setattr(site, field, "" if (field, value) == ("privacy", privacy.MODEL_TEXT) else value)
        audit(actor=actor, subject=Site.SUBJECT, action=f"Changed {_describe_change(field, value)}")
    site.save(update_fields=changes)
    return bool(changes)


def _describe_change(field: str, value: str) -> str:
    if field == "privacy":
        return "the privacy text" + (
            " back to the one that came with TagLens" if value == privacy.MODEL_TEXT else ""
        )
    if field == "sign_up":
        return f"sign-up to “{Site.SignUp(value).label}”"
    return f"the {_LABELS[field]} to {f'“{value}”' if value else 'none'}"
