"""Counting searches for a tag."""

from contextlib import suppress

from django.db import transaction
from django.db.models import Exists, F, IntegerField
from django.db.models.functions import Cast

from tagging import clock
from tagging.common.locks import AccountClosedError, lock_member, lock_tag
from tagging.models import Member, Tag, TagSearch


def record_search(*, member: Member | None, tag: Tag) -> None:
    """A visitor's search counts for num-searches, but only members count for num-search-users."""
    with suppress(AccountClosedError), transaction.atomic():
        if member:
            lock_member(member)
        tag = lock_tag(tag.pk)
        is_first = ~Exists(TagSearch.objects.filter(member=member, tag=tag))
        Tag.objects.filter(pk=tag.pk).update(
            num_searches=F("num_searches") + 1,
            num_search_users=F("num_search_users") + (Cast(is_first, IntegerField()) if member else 0),
        )
        TagSearch.objects.create(member=member, tag=tag, created_at=clock.now())
