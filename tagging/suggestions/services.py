"""Offers a movie's stored suggestions to a member, who can accept each one or turn it down."""

from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from tagging import clock
from tagging.common.locks import AccountClosedError, lock_against_merges, lock_member, lock_tag
from tagging.common.outages import best_effort
from tagging.errors import RefusedError
from tagging.models import Application, Member, Movie, MovieTag, SuggestionOffer, Tag
from tagging.site.selectors import worded
from tagging.suggestions.selectors import (
    SuggestedTag,
    latest_suggester,
    movie_suggestions,
    suggestible_tags,
    turned_down_tags,
)
from tagging.tags.services import apply_tag, store_turn_down

NOT_SUGGESTED = "That tag is not suggested for this movie. Reload the page to see which are."


@dataclass(frozen=True)
class Offer:
    tags: list[SuggestedTag]
    trained: bool
    turned_down: list[Tag]


def offer_suggestions(*, movie: Movie, viewer: Member) -> Offer:
    """Return the suggestions and log those that are new to the member, so that a reload writes nothing."""
    tags = movie_suggestions(movie=movie, viewer=viewer)
    if not all(tag.offered_before for tag in tags):
        with best_effort():
            _log_new_offers(viewer, movie, tags)
    turned_down = turned_down_tags(movie=movie, viewer=viewer) if hasattr(movie, "synopsis") else []
    return Offer(tags, trained=bool(tags or latest_suggester()), turned_down=turned_down)


def accept_suggestion(*, member: Member, movie: Movie, tag: Tag) -> Tag:
    """Apply the tag as the member's own, provided that it was offered to them."""
    was_offered = _was_offered(member, movie, tag)
    with transaction.atomic():
        lock_member(member)
        tag = lock_tag(tag.pk)
        if member.applications.filter(movie=movie, tag=tag).exists():
            return tag
        if not was_offered or _is_withdrawn(movie, tag):
            raise RefusedError(worded(NOT_SUGGESTED))
        if not member.opted_out:
            member.offers.filter(movie=movie, tag=tag, accepted_at=None).update(accepted_at=clock.now())
        return apply_tag(member=member, movie=movie, name=tag.name, origin=Application.Origin.SUGGESTED)


def turn_down_suggestion(*, member: Member, movie: Movie, tag: Tag) -> Tag:
    """Stop offering the tag to the member on this movie. It is safe to repeat."""
    was_offered = _was_offered(member, movie, tag)
    with transaction.atomic():
        lock_member(member)
        tag = lock_tag(tag.pk)
        if member.applications.filter(movie=movie, tag=tag).exists():
            raise RefusedError(
                worded("That is one of your tags on this movie. Remove it from your tags instead.")
            )
        if not was_offered or _is_withdrawn(movie, tag):
            raise RefusedError(worded(NOT_SUGGESTED))
        store_turn_down(member=member, movie=movie, tag=tag)
        return tag


@transaction.atomic
def undo_turn_down(*, member: Member, movie: Movie, tag: Tag) -> None:
    lock_member(member)
    member.turn_downs.filter(movie=movie, tag=lock_tag(tag.pk)).delete()


def _was_offered(member: Member, movie: Movie, tag: Tag) -> bool:
    """Whether the tag is or ever was on the member's list. An offer that is new is logged.

    Call this before the action's transaction, because logging locks several tags and an action may lock only
    one.
    """
    asked = tag.merged_into_id or tag.pk
    # An earlier offer still counts, even if training or another member has changed the list since.
    same_tag = Q(tag=asked) | Q(tag__aliases=asked)  # It may have been merged since it was read.
    if any(rows.filter(same_tag, movie=movie).exists() for rows in (member.offers, member.turn_downs)):
        return True
    listed = movie_suggestions(movie=movie, viewer=member)
    if is_listed := asked in [one.id for one in listed]:
        _log_new_offers(member, movie, listed)
    return is_listed


def _log_new_offers(member: Member, movie: Movie, tags: list[SuggestedTag]) -> None:
    places = {tag.id: place for place, tag in enumerate(tags, 1) if not tag.offered_before}
    if member.opted_out or not places:
        return
    with suppress(AccountClosedError), transaction.atomic():
        lock_member(member)
        unmerged = lock_against_merges(places)
        offers = (
            SuggestionOffer(member=member, movie=movie, tag_id=tag, position=place, offered_at=clock.now())
            for tag, place in places.items()
            if tag in unmerged
        )
        SuggestionOffer.objects.bulk_create(offers, ignore_conflicts=True)


def _is_withdrawn(movie: Movie, tag: Tag) -> bool:
    hidden_here = MovieTag.objects.filter(movie=movie, tag=tag, hidden=True)
    return hidden_here.exists() or not suggestible_tags().filter(pk=tag.pk).exists()
