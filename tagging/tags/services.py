"""What members do: applying and removing tags, thumbing and searching. Each updates its counters at once."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from django.db import transaction

from tagging import clock
from tagging.common.locks import AccountClosedError, lock_member, lock_movie, lock_rows, lock_tag
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Application, Member, Movie, MovieTag, Tag, TagSearch, Thumb, TurnDown
from tagging.tags import events
from tagging.tags.counters import recount_tags
from tagging.tags.events import Event, Kind, ThumbChange
from tagging.tags.selectors import check_on_movie, find_tag, surviving_ids
from tagging.text.tags import clean_tag


def apply_tags(*, member: Member, movie: Movie, names: Sequence[str]) -> list[Tag]:
    """Apply all the tags, or none of them if they would exceed the limit."""
    applied = set(member.applications.filter(movie=movie).values_list("tag", flat=True))
    if len(applied) + len(names) > events.MAX_TAGS_ON_A_MOVIE:
        new = {tag.pk if (tag := find_tag(name)) else name for name in names} - applied
        if new and len(applied) + len(new) > events.MAX_TAGS_ON_A_MOVIE:
            raise events.too_many_tags(len(applied))
    return [apply_tag(member=member, movie=movie, name=name) for name in names]


@transaction.atomic
def apply_tag(
    *,
    member: Member,
    movie: Movie,
    name: str,
    origin: str = Application.Origin.TYPED,
    created_at: datetime | None = None,
) -> Tag:
    """Apply one tag. Applying it again changes nothing."""
    name = clean_tag(name)
    lock_member(member)
    [named] = events.create_tags([name]).values()
    tag = lock_tag(named.merged_into_id or named.pk)
    lock_movie(movie.pk)
    event = Event(Kind.APPLY, member, movie.pk, tag, created_at or clock.now(), spelling=name, origin=origin)
    if refused := events.store_events([event])[1]:
        raise refused[event]
    TurnDown.objects.filter(member=member, movie=movie, tag=tag).delete()
    return tag


@transaction.atomic
def adopt_tag(*, member: Member, movie: Movie, tag: Tag) -> Tag:
    lock_member(member)
    tag = lock_tag(tag.pk)
    check_on_movie(movie, tag)
    return apply_tag(member=member, movie=movie, name=tag.name, origin=Application.Origin.ADOPTED)


@transaction.atomic
def remove_tag(*, member: Member, movie: Movie, tag: Tag) -> bool:
    """Remove the member's own application, and return whether there was one.

    Removing an accepted suggestion turns it down, or it would be offered again at once.
    """
    lock_member(member)
    tag = lock_tag(tag.pk)
    lock_movie(movie.pk)
    if not (application := Application.objects.filter(member=member, movie=movie, tag=tag).first()):
        return False
    events.store_events([Event(Kind.REMOVE, member, movie.pk, tag, clock.now())])
    if application.origin == Application.Origin.SUGGESTED:
        store_turn_down(member=member, movie=movie, tag=tag)
    return True


def store_turn_down(*, member: Member, movie: Movie, tag: Tag) -> None:
    """The caller holds the member's and the tag's locks."""
    TurnDown.objects.get_or_create(member=member, movie=movie, tag=tag, defaults={"created_at": clock.now()})


@transaction.atomic
def store_thumb(*, member: Member, movie: Movie, tag: Tag, value: int, counts: bool = True) -> ThumbChange:
    """Set the member's thumb to `value`. Sending it twice is harmless.

    Pages call `set_thumb` in `experiments`, which calls this and also credits the study's arm.
    """
    if value not in (Thumb.UP, Thumb.DOWN, Thumb.NONE):
        raise RefusedError("A thumb is up or down.")
    lock_member(member)
    tag = lock_tag(tag.pk)
    if value and not Application.objects.filter(member=member, movie=movie, tag=tag).exists():
        check_on_movie(movie, tag)
    event = Event(Kind.THUMB, member, movie.pk, tag, clock.now(), value=value, counts=counts)
    [change], _ = events.store_events([event])
    return change


@transaction.atomic
def add_thumbs(thumbs: Iterable[Thumb]) -> None:
    """Store many new thumbs at once. If a merge has made two of them duplicates, the last one wins."""
    lock_site()
    given = list(thumbs)
    surviving = surviving_ids(thumb.tag_id for thumb in given)
    for thumb in given:
        thumb.tag_id = surviving[thumb.tag_id]
    unique = {(thumb.member_id, thumb.movie_id, thumb.tag_id): thumb for thumb in given}
    tag_ids = lock_rows(Tag.objects.filter(pk__in=set(surviving.values())))
    Thumb.objects.bulk_create(unique.values(), batch_size=2_000)
    movie_tags = MovieTag.objects.filter(tag__in=tag_ids, movie__in={thumb.movie_id for thumb in given})
    recount_tags(tag_ids, movie_tags, member_ids={thumb.member_id for thumb in given})


def record_search(*, member: Member | None, tag: Tag) -> None:
    with suppress(AccountClosedError), transaction.atomic():
        if member:
            lock_member(member)
        events.store_searches([TagSearch(member=member, tag=lock_tag(tag.pk), created_at=clock.now())])
