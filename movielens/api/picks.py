"""Movies that go with a movie, or with a member. They come without ranked tags, so a study logs nothing."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from movielens.api.base import MemberView, PublicView, Serializer
from movielens.api.serializers import TagSerializer
from tagging.models import Movie
from tagging.search.recommendations import more_like, picks_for


class PickSerializer(Serializer):
    id = serializers.IntegerField(source="movie.pk")
    title = serializers.CharField(source="movie.title")
    year = serializers.IntegerField(source="movie.year", allow_null=True)
    shared_tags = TagSerializer(source="shared", many=True, help_text="Up to three, by name.")


class PicksSerializer(Serializer):
    from_your_tags = PickSerializer(many=True)
    needing_a_thumb = PickSerializer(many=True)


class SimilarMovies(PublicView):
    @extend_schema(responses=inline_serializer("SimilarMovies", {"results": PickSerializer(many=True)}))
    def get(self, request: Request, movie_id: int) -> Response:
        """Up to six movies like this one, the most alike first, with the tags that they share."""
        movie = get_object_or_404(Movie, pk=movie_id)
        return Response({"results": PickSerializer(more_like(movie), many=True).data})


class MyPicks(MemberView):
    @extend_schema(responses=PicksSerializer)
    def get(self, request: Request) -> Response:
        """Movies with the tags that you like, and well-known movies whose tags most need a thumb."""
        return Response(PicksSerializer(picks_for(self.member)).data)
