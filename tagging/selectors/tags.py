from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from tagging.models import MovieTag, Tag
from tagging.text import tag_key

COMPLETIONS = 8


def visible_pairs() -> QuerySet[MovieTag]:
    """The candidates of every ranker: applied by someone, and not hidden."""
    return MovieTag.objects.filter(num_apps__gt=0, hidden=False, tag__hidden=False)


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
    prefix = Q(key__startswith=key)
    # SQLite's LIKE can't use the key's index, so it tries tags from the most used down. That is the quicker
    # way only for a start that thousands share. PostgreSQL's ranges follow the locale, not the prefix.
    if connection.vendor == "sqlite" and not (len(key) <= 2 and key.isascii() and key.isalpha()):
        prefix = Q(key__gte=key, key__lt=key + "\U0010ffff")
    withheld = MovieTag.objects.filter(Q(hidden=True) | Q(spoiler=True), movie=movie_id or -1).values("tag")
    matches = visible_tags().filter(prefix).exclude(pk__in=withheld)
    return list(matches.order_by("-num_users", "key").only("name")[:COMPLETIONS])


def popular_tags(limit: int) -> list[Tag]:
    """The tags of most members, by name, so that their order hints at no count."""
    tags = visible_tags().order_by("-num_users", "key").only("name", "key")[:limit]
    return sorted(tags, key=lambda tag: tag.key)
