"""A movie's tags from A to Z. No ranker orders these lists, so they are not logged as exposures."""

from collections.abc import Iterable

from tagging.models import Member, Movie, MovieTag, Thumb
from tagging.serving.tag_lists import ShownTag

TagRow = tuple[int, str, bool]  # the tag's id and name, and whether it is a spoiler


def tags_by_name(movie: Movie) -> list[TagRow]:
    movie_tags = MovieTag.objects.visible().filter(movie=movie).order_by("tag__key")
    return list(movie_tags.values_list("tag", "tag__name", "spoiler"))


def as_seen_by(viewer: Member | None, movie: Movie, rows: Iterable[TagRow]) -> list[ShownTag]:
    thumbs: dict[int, int] = {}
    mine: set[int] = set()
    if (rows := list(rows)) and viewer:
        thumbs = dict(viewer.thumbs.filter(movie=movie).values_list("tag", "value"))
        mine = set(viewer.applications.filter(movie=movie).values_list("tag", flat=True))
    return [
        ShownTag(tag, name, thumbs.get(tag, Thumb.NONE), tag in mine, spoiler) for tag, name, spoiler in rows
    ]
