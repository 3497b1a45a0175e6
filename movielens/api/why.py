"""Why a movie shows its tags, in words."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from experiments.serving.reasons import reasons_for_member
from movielens.api.base import PublicView
from movielens.api.serializers import TagSerializer
from tagging.models import Movie


class ExplainedTagSerializer(TagSerializer):
    spoiler = serializers.BooleanField(help_text="Fold it until it is asked for.")
    reasons = serializers.ListField(child=serializers.CharField(), help_text="Sentences, strongest first.")


class Why(PublicView):
    @extend_schema(
        responses=inline_serializer(
            "Reasons",
            {
                "results": ExplainedTagSerializer(many=True),
                "left_out": ExplainedTagSerializer(
                    many=True, help_text="Tags that the ranker does not show."
                ),
            },
        )
    )
    def get(self, request: Request, movie_id: int) -> Response:
        """The movie's tags in order, with what spoke for each. Refused while a study runs."""
        tags = reasons_for_member(movie=get_object_or_404(Movie, pk=movie_id), viewer=self.viewer)
        shown, left_out = ([tag for tag in tags if tag.left_out == wanted] for wanted in (False, True))
        return Response(
            {
                "results": ExplainedTagSerializer(shown, many=True).data,
                "left_out": ExplainedTagSerializer(left_out, many=True).data,
            }
        )
