"""Finding tags by name or id, and deciding who may read them."""

from collections.abc import Iterable

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When

from tagging.errors import RefusedError
from tagging.models import Member, Movie, MovieTag, Tag
from tagging.site.selectors import worded
from tagging.text.tags import tag_key

REMOVED = "Removed tag"  # shown in place of a name that the viewer may not read
VOTED_DOWN = Q(thumbs__gt=2 * F("ups"))  # for a tag or a movie tag: most of its thumbs are down


def check_on_movie(movie: Movie, tag: Tag) -> None:
    if not MovieTag.objects.visible().filter(movie=movie, tag=tag).exists():
        raise RefusedError(worded("This movie does not have that tag, or no longer does."))


def readable_tags(member: Member) -> QuerySet[Tag]:
    """The visible tags, and any that the member has applied."""
    return Tag.objects.visible() | Tag.objects.filter(pk__in=member.applications.values("tag"))


def readable_name(member: Member) -> Case:
    """An expression for the name of a row's tag, or `REMOVED` if the member may not read it."""
    is_readable = Exists(readable_tags(member).filter(pk=OuterRef("tag")))
    return Case(When(is_readable, then="tag__name"), default=Value(REMOVED))


def merged_tags() -> dict[int, int]:
    """Map the id of each merged tag to the id of the tag that it became."""
    return dict(Tag.objects.filter(merged_into__isnull=False).values_list("pk", "merged_into"))


def surviving_ids(tag_ids: Iterable[int]) -> dict[int, int]:
    """Map each id to itself or, if its tag has been merged, to the id of the tag that it became."""
    ids = {pk: pk for pk in tag_ids}
    return ids | dict(
        Tag.objects.filter(pk__in=ids).exclude(merged_into=None).values_list("pk", "merged_into")
    )


def find_tag(name: str) -> Tag | None:
    tag = Tag.objects.select_related("merged_into").filter(key=tag_key(name)).first()
    return tag and (tag.merged_into or tag)
