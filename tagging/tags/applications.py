"""Adding and removing a member's own tags."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import F

from tagging import clock
from tagging.common.locks import lock_member, lock_movie, lock_tag
from tagging.errors import RefusedError
from tagging.models import Application, Member, Movie, MovieTag, Tag, TurnDown
from tagging.search.indexing import index_tags
from tagging.tags.fit import store_fits
from tagging.tags.selectors import check_on_movie, find_tag
from tagging.text.tags import clean_tag, tag_key

MAX_TAGS_ON_A_MOVIE = 500  # for each member. The most in MovieLens's data is 173.


def apply_tags(*, member: Member, movie: Movie, names: Sequence[str]) -> list[Tag]:
    """Apply all the tags, or none of them if they would exceed the limit."""
    _check_limit(member, movie, names)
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
    _check_limit(member, movie, [name])
    named, is_new = Tag.objects.get_or_create(key=tag_key(name), defaults={"name": name})
    if is_new:
        index_tags(Tag.objects.filter(pk=named.pk))
    tag = lock_tag(named.merged_into_id or named.pk)
    lock_movie(movie.pk)
    if tag == named and not tag.num_apps and tag.named_by == Tag.NamedBy.MEMBER and tag.name != name:
        # Nobody uses the tag, so it takes this spelling. That lets a member correct its capitals.
        tag.name = name
        tag.save(update_fields=["name"])
    if not Application.objects.filter(member=member, movie=movie, tag=tag).exists():
        _update_counters(member, movie, tag, +1)
        Application.objects.create(
            member=member,
            movie=movie,
            tag=tag,
            spelling=name,
            origin=origin,
            created_at=created_at or clock.now(),
        )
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
    application.delete()
    _update_counters(member, movie, tag, -1)
    if application.origin == Application.Origin.SUGGESTED:
        store_turn_down(member=member, movie=movie, tag=tag)
    return True


def store_turn_down(*, member: Member, movie: Movie, tag: Tag) -> None:
    """The caller holds the member's and the tag's locks."""
    TurnDown.objects.get_or_create(member=member, movie=movie, tag=tag, defaults={"created_at": clock.now()})


def _check_limit(member: Member, movie: Movie, names: Sequence[str]) -> None:
    applied = set(member.applications.filter(movie=movie).values_list("tag", flat=True))
    if len(applied) + len(names) <= MAX_TAGS_ON_A_MOVIE:
        return
    new = {tag.pk if (tag := find_tag(name)) else name for name in names} - applied
    if new and len(applied) + len(new) > MAX_TAGS_ON_A_MOVIE:
        raise RefusedError(
            f"You can give one movie at most {MAX_TAGS_ON_A_MOVIE} tags, and have given this one "
            f"{len(applied):,}. Remove some to add others."
        )


def _update_counters(member: Member, movie: Movie, tag: Tag, step: int) -> None:
    """Call this before storing the application (`step` is 1) or after deleting it (`step` is -1)."""
    others = Application.objects.filter(member=member)
    user_step = 0 if others.filter(tag=tag).exists() else step
    tagger_step = 0 if others.filter(movie=movie).exists() else step
    movie_tag = MovieTag.objects.get_or_create(movie=movie, tag=tag)[0]
    item_step = step if 0 in (movie_tag.num_apps, movie_tag.num_apps + step) else 0

    MovieTag.objects.filter(pk=movie_tag.pk).update(num_apps=F("num_apps") + step)
    Tag.objects.filter(pk=tag.pk).update(
        num_apps=F("num_apps") + step,
        num_users=F("num_users") + user_step,
        num_items=F("num_items") + item_step,
    )
    Movie.objects.filter(pk=movie.pk).update(
        num_apps=F("num_apps") + step, num_taggers=F("num_taggers") + tagger_step
    )
    store_fits(MovieTag.objects.filter(pk=movie_tag.pk))
