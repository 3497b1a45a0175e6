"""What one member has done, for that member to see."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from tagging.models import Member, Movie, MovieTag, Thumb
from tagging.serving.tag_lists import ShownTag, TagList, gone_tag, own_tags
from tagging.tags.selectors import readable_name

HISTORY_COLUMNS = ("kind", "movieId", "title", "tag", "value", "time")
LATEST_MOVIES = 6
LATEST_EVENTS = 200  # of each kind


def latest_movies(member: Member) -> list[Movie]:
    """The movies that the member tagged or thumbed last, the latest first."""
    events = [
        *member.applications.order_by("-pk").values_list("movie", "created_at")[:LATEST_EVENTS],
        *member.thumbs.order_by("-pk").values_list("movie", "set_at")[:LATEST_EVENTS],
    ]
    events.sort(key=lambda event: event[1].timestamp() if event[1] else 0, reverse=True)
    ids = list(dict.fromkeys(movie for movie, _ in events))[:LATEST_MOVIES]
    return sorted(Movie.objects.filter(pk__in=ids), key=lambda movie: ids.index(movie.pk))


def movies_touched(member: Member) -> QuerySet[Movie]:
    touched = Q(pk__in=member.applications.values("movie")) | Q(pk__in=member.thumbs.values("movie"))
    return Movie.objects.filter(touched).order_by("title", "id")


def thumbed_and_own(member: Member, movies: Sequence[Movie]) -> list[TagList]:
    """For each movie: others' tags that the member thumbed, by name, and the member's own."""
    own = own_tags(member, [movie.pk for movie in movies])
    movie_tag = {"movie": OuterRef("movie"), "tag": OuterRef("tag")}
    thumbs = (
        member.thumbs.filter(movie__in=movies)
        .annotate(
            gone=~Exists(MovieTag.objects.visible().filter(**movie_tag)),
            spoiler=Exists(MovieTag.objects.filter(**movie_tag, spoiler=True)),
        )
        .order_by("gone", "tag__key")
    )
    thumbed: dict[int, list[ShownTag]] = defaultdict(list)
    for movie, tag, name, value, spoiler, gone in thumbs.values_list(
        "movie", "tag", readable_name(member), "value", "spoiler", "gone"
    ):
        if all(tag != mine.id for mine in own[movie]):
            thumbed[movie].append(
                gone_tag(tag, name, value, spoiler) if gone else ShownTag(tag, name, value, spoiler=spoiler)
            )
    return [TagList(movie, thumbed[movie.pk], own[movie.pk]) for movie in movies]


def named_thumbs(member: Member) -> QuerySet[Thumb]:
    """The newest first, each with its `tag_name`."""
    return member.thumbs.annotate(tag_name=readable_name(member)).order_by("-pk")


def history(member: Member) -> Iterator[tuple[object, ...]]:
    """Every record of the member's, as rows under HISTORY_COLUMNS."""
    tag_name = readable_name(member)
    about = ("movie", "movie__title", tag_name)
    for *row, time in member.applications.order_by("pk").values_list(*about, "created_at"):
        yield "tag", *row, "", _text(time)
    for *row, value, time in member.thumbs.order_by("pk").values_list(*about, "value", "set_at"):
        yield "thumb", *row, "up" if value == Thumb.UP else "down", _text(time)
    for *row, time in member.ratings.order_by("pk").values_list(*about, "stars", "created_at"):
        yield "survey rating", *row, _text(time)
    for *row, time in member.reports.order_by("pk").values_list(*about, "reason", "created_at"):
        yield "report", *row, _text(time)
    for *row, accepted, time in member.offers.order_by("pk").values_list(*about, "accepted_at", "offered_at"):
        yield "suggestion", *row, "accepted" if accepted else "offered", _text(time)
    for *row, time in member.turn_downs.order_by("pk").values_list(*about, "created_at"):
        yield "suggestion", *row, "turned down", _text(time)
    for name, time in member.searches.order_by("pk").values_list(tag_name, "created_at"):
        yield "search", "", "", name, "", _text(time)


def _text(time: datetime | None) -> str:
    return time.isoformat(timespec="seconds") if time else ""
