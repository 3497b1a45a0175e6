from django.db import transaction
from django.db.models import F

from tagging import clock
from tagging.models import Member, Tag, TagSearch
from tagging.services.locks import lock_tag


@transaction.atomic
def record_search(*, member: Member | None, tag: Tag) -> None:
    """A visitor's search counts for num-searches, but only members count for num-search-users."""
    tag = lock_tag(tag.pk)
    is_first = member is not None and not TagSearch.objects.filter(member=member, tag=tag).exists()
    TagSearch.objects.create(member=member, tag=tag, created_at=clock.now())
    Tag.objects.filter(pk=tag.pk).update(
        num_searches=F("num_searches") + 1, num_search_users=F("num_search_users") + int(is_first)
    )
