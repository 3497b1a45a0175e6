from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from tagging.models import MovieTag, Tag
from tagging.text import tag_key

COMPLETIONS = 8
WIDELY_USED = 30  # members


def visible_pairs() -> QuerySet[MovieTag]:
    """The candidates of every ranker: applied by someone, and not hidden."""
    return MovieTag.objects.filter(num_apps__gt=0, hidden=False, tag__hidden=False)


def applied_tags() -> QuerySet[Tag]:
    """Those that have a page. A tag that its only member took back is no longer anyone's business."""
    return Tag.objects.filter(num_apps__gt=0, hidden=False)


def visible_tags() -> QuerySet[Tag]:
    on_a_movie = MovieTag.objects.filter(tag=OuterRef("pk"), num_apps__gt=0, hidden=False)
    return Tag.objects.filter(Exists(on_a_movie), hidden=False)


def find_tag(name: str) -> Tag | None:
    tag = Tag.objects.select_related("merged_into").filter(key=tag_key(name)).first()
    return tag and (tag.merged_into or tag)


def complete_tag(typed: str, movie_id: int | None = None) -> list[Tag]:
    """Tags that start with the text, those of more members first. None that is hidden on the movie."""
    if not (key := tag_key(typed)):
        return []
    withheld = MovieTag.objects.filter(Q(hidden=True) | Q(spoiler=True), movie=movie_id or -1).values("tag")
    tags = visible_tags().exclude(pk__in=withheld).order_by("-num_users", "key").only("name")
    if connection.vendor != "sqlite":
        return list(tags.filter(key__startswith=key)[:COMPLETIONS])
    # SQLite's LIKE can't use the key's index, and a range sorts every match. So a common start is answered
    # from the widely used tags alone. (PostgreSQL plans this itself, and its ranges follow the locale.)
    common = list(tags.filter(key__startswith=key, num_users__gte=WIDELY_USED)[:COMPLETIONS])
    if len(common) == COMPLETIONS:
        return common
    return list(tags.filter(key__gte=key, key__lt=key + "\U0010ffff")[:COMPLETIONS])


def popular_tags(limit: int) -> list[Tag]:
    """The tags of most members, by name, so that their order hints at no count."""
    tags = visible_tags().order_by("-num_users", "key").only("name", "key")[:limit]
    return sorted(tags, key=lambda tag: tag.key)
