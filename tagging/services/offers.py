"""Offering a movie's stored suggestions to a member, and accepting one."""

from dataclasses import dataclass, field

from django.db import transaction

from tagging import clock
from tagging.errors import RefusedError
from tagging.models import Application, Member, Movie, MovieTag, SuggestionOffer, Tag
from tagging.selectors.suggestions import SuggestedTag, latest_suggester, movie_suggestions, suggestible_tags
from tagging.services.applications import apply_tag
from tagging.services.locks import lock_tag


@dataclass(frozen=True)
class Offer:
    tags: list[SuggestedTag] = field(default_factory=list)
    trained: bool = True


def offer_suggestions(*, movie: Movie, viewer: Member) -> Offer:
    """Only a first sight is logged, so a reload writes nothing. Nor does a member who opted out."""
    tags = movie_suggestions(movie=movie, viewer=viewer)
    if not viewer.opted_out:
        first_sights = (
            SuggestionOffer(member=viewer, movie=movie, tag_id=tag.id, position=place, offered_at=clock.now())
            for place, tag in enumerate(tags, 1)
            if not tag.offered_before
        )
        SuggestionOffer.objects.bulk_create(first_sights, ignore_conflicts=True)
    return Offer(tags, trained=bool(tags or latest_suggester()))


@transaction.atomic
def accept_suggestion(*, member: Member, movie: Movie, tag: Tag) -> Tag:
    """Make it the member's own application, provided that the site did offer it to them."""
    tag = lock_tag(tag.pk)
    if Application.objects.filter(member=member, movie=movie, tag=tag).exists():
        return tag
    offer = SuggestionOffer.objects.filter(member=member, movie=movie, tag=tag)
    # An earlier offer stands, though the night or another member has changed the list since.
    is_offered = offer.exists() or tag.pk in [
        one.id for one in offer_suggestions(movie=movie, viewer=member).tags
    ]
    if not is_offered or _is_withdrawn(movie, tag):
        raise RefusedError("That tag is not suggested for this movie. Reload the page to see which are.")
    if not member.opted_out:
        offer.filter(accepted_at=None).update(accepted_at=clock.now())
    return apply_tag(member=member, movie=movie, name=tag.name, origin=Application.Origin.SUGGESTED)


def _is_withdrawn(movie: Movie, tag: Tag) -> bool:
    hidden_here = MovieTag.objects.filter(movie=movie, tag=tag, hidden=True)
    return hidden_here.exists() or not suggestible_tags().filter(pk=tag.pk).exists()
