"""What members do: applying and removing tags, thumbing and searching. Each updates its counters at once."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, F, IntegerField
from django.db.models.functions import Cast

from tagging import clock
from tagging.common.locks import AccountClosedError, lock_member, lock_movie, lock_rows, lock_tag
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Application, Member, Movie, MovieTag, Tag, TagSearch, Thumb, ThumbCount, TurnDown
from tagging.ranking.formulas import smoothed
from tagging.search.indexing import index_tags
from tagging.site.selectors import site_priors
from tagging.tags.counters import recount_tags
from tagging.tags.fit import store_fits
from tagging.tags.selectors import check_on_movie, find_tag, surviving_ids
from tagging.text.tags import clean_tag, tag_key

MAX_TAGS_ON_A_MOVIE = 500  # for each member. The most in MovieLens's data is 173.


@dataclass(frozen=True)
class ThumbChange:
    tag: Tag
    before: int
    after: int
    own_tag: bool
    at: datetime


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
        _count_application(member, movie, tag, +1)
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
    _count_application(member, movie, tag, -1)
    if application.origin == Application.Origin.SUGGESTED:
        store_turn_down(member=member, movie=movie, tag=tag)
    return True


def store_turn_down(*, member: Member, movie: Movie, tag: Tag) -> None:
    """The caller holds the member's and the tag's locks."""
    TurnDown.objects.get_or_create(member=member, movie=movie, tag=tag, defaults={"created_at": clock.now()})


@transaction.atomic
def store_thumb(*, member: Member, movie: Movie, tag: Tag, value: int) -> ThumbChange:
    """Set the member's thumb to `value`. Sending it twice is harmless.

    Pages call `set_thumb` in `experiments`, which calls this and also credits the study's arm.
    """
    if value not in (Thumb.UP, Thumb.DOWN, Thumb.NONE):
        raise RefusedError("A thumb is up or down.")
    lock_member(member)
    tag = lock_tag(tag.pk)
    now = clock.now()
    own_tag = Application.objects.filter(member=member, movie=movie, tag=tag).exists()
    if value and not own_tag:
        check_on_movie(movie, tag)
    stored = Thumb.objects.filter(member=member, movie=movie, tag=tag)
    before = stored.values_list("value", flat=True).first() or Thumb.NONE
    if value != before:
        _count_thumb(member, movie, tag, before, value)
        if not before:
            Thumb.objects.create(member=member, movie=movie, tag=tag, value=value, set_at=now)
        elif value:
            stored.update(value=value, set_at=now)
        else:
            stored.delete()
    return ThumbChange(tag, before, value, own_tag, now)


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


def _count_application(member: Member, movie: Movie, tag: Tag, step: int) -> None:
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


def _count_thumb(member: Member, movie: Movie, tag: Tag, before: int, after: int) -> None:
    ups, thumbs = (after == Thumb.UP) - (before == Thumb.UP), bool(after) - bool(before)
    steps = {"ups": F("ups") + ups, "thumbs": F("thumbs") + thumbs}
    movie_tag = MovieTag.objects.filter(movie=movie, tag=tag)
    movie_tag.update(**steps)
    store_fits(movie_tag)

    count = member.thumb_counts.filter(tag=tag).first() or ThumbCount(member=member, tag=tag)
    was_rater, old_average = count.thumbs > 0, _user_avg(count)
    count.ups += ups
    count.thumbs += thumbs
    Tag.objects.filter(pk=tag.pk).update(
        **steps,
        num_raters=F("num_raters") + ((count.thumbs > 0) - was_rater),
        user_avg_sum=F("user_avg_sum") + (_user_avg(count) - old_average),
    )
    if count.thumbs:
        count.save()
    elif count.pk:
        count.delete()


def _user_avg(count: ThumbCount) -> float:
    """What one member adds to a tag's `user_avg_sum`."""
    return float(smoothed(count.ups, count.thumbs, site_priors().user_tag)) if count.thumbs else 0.0
