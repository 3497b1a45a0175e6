"""Suggested tags, for a movie or for any text. Like the pages, it gives no score."""

from django.shortcuts import get_object_or_404
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from movielens.api.base import MemberView, Serializer, route
from movielens.api.serializers import TagSerializer
from movielens.api.tagging import TagActionView
from tagging.models import Movie
from tagging.suggest import MAX_TEXT_LENGTH
from tagging.suggestions.selectors import suggest_for_text
from tagging.suggestions.services import (
    accept_suggestion,
    offer_suggestions,
    turn_down_suggestion,
    undo_turn_down,
)

MAX_TITLE_LENGTH = 1_000


class TextSerializer(Serializer):
    text = serializers.CharField(
        allow_blank=True, help_text=f"English, from six words to {MAX_TEXT_LENGTH:,} characters."
    )
    title = serializers.CharField(
        default="", allow_blank=True, max_length=MAX_TITLE_LENGTH, help_text="It is never suggested."
    )


class SuggestionsSerializer(Serializer):
    results = TagSerializer(many=True, help_text="Up to five, best first.")


class MovieSuggestionsSerializer(SuggestionsSerializer):
    trained = serializers.BooleanField(help_text="False until the site has learned to suggest tags.")
    turned_down = TagSerializer(many=True, help_text="What you have turned down on this movie.")


class TextSuggestions(MemberView):
    @route(body=TextSerializer, responses=SuggestionsSerializer)
    def post(self, request: Request) -> Response:
        """Suggest the community's tags for any text. Nothing is stored."""
        tags = [tag for tag, _ in suggest_for_text(self.asked["text"], title=self.asked["title"])]
        return Response(SuggestionsSerializer({"results": tags}).data)


class MovieSuggestions(MemberView):
    @route(responses=MovieSuggestionsSerializer)
    def get(self, request: Request, movie_id: int) -> Response:
        """What the add-tag box offers you. Each counts as offered."""
        offer = offer_suggestions(movie=get_object_or_404(Movie, pk=movie_id), viewer=self.member)
        answer = {"results": offer.tags, "trained": offer.trained, "turned_down": offer.turned_down}
        return Response(MovieSuggestionsSerializer(answer).data)


class AcceptedSuggestion(TagActionView):
    @route(responses={201: TagSerializer})
    def post(self, request: Request, movie_id: int, tag_id: int) -> Response:
        """Make a suggestion your own tag. Accepting it again changes nothing."""
        member, movie, tag = self.count_and_load("tags", movie_id, tag_id)
        accepted = accept_suggestion(member=member, movie=movie, tag=tag)
        return Response(TagSerializer(accepted).data, status.HTTP_201_CREATED)


class TurnDown(TagActionView):
    @route(responses={201: TagSerializer})
    def post(self, request: Request, movie_id: int, tag_id: int) -> Response:
        """Turn a suggestion down, so that you are not offered it on this movie. A retry is harmless."""
        member, movie, tag = self.count_and_load("tags", movie_id, tag_id)
        turned_down = turn_down_suggestion(member=member, movie=movie, tag=tag)
        return Response(TagSerializer(turned_down).data, status.HTTP_201_CREATED)

    @route(responses={204: None})
    def delete(self, request: Request, movie_id: int, tag_id: int) -> Response:
        """Undo that. A retry is harmless."""
        member, movie, tag = self.count_and_load("tags", movie_id, tag_id)
        undo_turn_down(member=member, movie=movie, tag=tag)
        return Response(status=status.HTTP_204_NO_CONTENT)
