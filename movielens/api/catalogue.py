"""Reading movies, tags and genres."""

from functools import partial
from typing import Any

from django.db.models import BigIntegerField
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from experiments.models import Exposure
from experiments.serving.selectors import reasons_for_member
from experiments.serving.services import show_tags
from movielens.api.base import PageQuery, PublicView, Serializer, page_serializer, route
from movielens.api.serializers import MovieDetailSerializer, MovieSerializer, PickSerializer, TagSerializer
from movielens.pages.search import (
    MAX_TAGS,
    MAX_YEAR,
    TagFilter,
    check_years,
    checked_genre,
    choose_tags,
    run_search,
    visible_tag_or_404,
)
from tagging.common.reading_once import cached_reads
from tagging.models import Genre, Movie
from tagging.search.recommendations import more_like
from tagging.search.selectors import MAX_QUERY_LENGTH
from tagging.search.tag_names import complete_tag


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(
        default="", allow_blank=True, max_length=MAX_QUERY_LENGTH, help_text=help_text
    )


def _tag_names(help_text: str) -> serializers.ListField:
    line = serializers.CharField(allow_blank=True, max_length=MAX_QUERY_LENGTH)
    return serializers.ListField(child=line, default=list, help_text=help_text)


def _year(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(
        default=None, min_value=-MAX_YEAR, max_value=MAX_YEAR, help_text=help_text
    )


class MovieQuery(PageQuery):
    q = _text("Words of a title.")
    tag = _tag_names(
        f"Up to {MAX_TAGS} tags that a movie must have, in any spelling. Repeat it, or put commas between "
        "names and quotes around a name that has one. Without `page`, each counts as a search."
    )
    without = _tag_names("Tags to leave out, given as for `tag`. A genre of the same name is left out too.")
    genre = _text("A genre's name.")
    without_genre = _text("A genre whose movies are left out.")
    year_from = _year("The first year. Either year leaves out the movies that have none.")
    year_to = _year("The last year.")
    spoilers = serializers.BooleanField(
        default=False, help_text="Also list movies on which `tag` is a spoiler."
    )

    validate_tag = staticmethod(partial(choose_tags, excluded=False))
    validate_without = staticmethod(partial(choose_tags, excluded=True))
    validate_without_genre = staticmethod(checked_genre)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        check_years(attrs)
        return attrs


class CompletionQuery(Serializer):
    q = _text("The start of any word of a tag, or of a name that it once had.")
    movie = serializers.IntegerField(
        default=None,
        min_value=0,
        max_value=BigIntegerField.MAX_BIGINT,
        help_text="Leaves out what is hidden or a spoiler on this movie.",
    )


class NearTitleSerializer(Serializer):
    id = serializers.IntegerField()
    title = serializers.CharField()
    year = serializers.IntegerField(allow_null=True)


_BESIDE_RESULTS = {
    "related_tags": TagSerializer(many=True, help_text="To narrow a search by tag, by name."),
    "near_titles": NearTitleSerializer(
        many=True, help_text="On the first page, if the matches of `q` are weak."
    ),
    "near_tags": TagSerializer(many=True, help_text="If a name is unknown, or ends a more used one."),
}


class Movies(PublicView):
    @cached_reads()
    @route(
        operation_id="movies_search",
        query=MovieQuery,
        responses=page_serializer(MovieSerializer, **_BESIDE_RESULTS),
    )
    def get(self, request: Request) -> Response:
        """Search or browse. Each movie comes with its three best tags."""
        tags = TagFilter(self.asked["tag"], self.asked["without"])
        results = run_search(request, self.asked, tags=tags, viewer=self.viewer)
        lists = show_tags(movies=results.page.rows, viewer=self.viewer, page=Exposure.Page.API_SEARCH)
        return self.paged(
            results.page,
            MovieSerializer(lists, many=True).data,
            related_tags=TagSerializer(results.related_tags, many=True).data,
            near_titles=NearTitleSerializer(results.near_titles, many=True).data,
            near_tags=TagSerializer(results.near_tags, many=True).data,
        )


class OneMovie(PublicView):
    @route(responses=MovieDetailSerializer)
    def get(self, request: Request, movie_id: int) -> Response:
        """A movie, with up to thirty tags and your own."""
        movie = get_object_or_404(Movie.objects.select_related("synopsis"), pk=movie_id)
        (shown,) = show_tags(movies=[movie], viewer=self.viewer, page=Exposure.Page.API_MOVIE)
        return Response(MovieDetailSerializer(shown).data)


class Tags(PublicView):
    @route(
        operation_id="tags_complete",
        query=CompletionQuery,
        responses=inline_serializer("Completions", {"results": TagSerializer(many=True)}),
    )
    def get(self, request: Request) -> Response:
        """Autocomplete."""
        tags = complete_tag(self.asked["q"], self.asked["movie"])
        return Response({"results": TagSerializer(tags, many=True).data})


class OneTag(PublicView):
    @route(responses=TagSerializer)
    def get(self, request: Request, tag_id: int) -> Response:
        """A tag, or the one that it was merged into."""
        return Response(TagSerializer(visible_tag_or_404(tag_id)).data)


class Genres(PublicView):
    @route(
        responses=inline_serializer(
            "Genres", {"results": serializers.ListField(child=serializers.CharField())}
        )
    )
    def get(self, request: Request) -> Response:
        return Response({"results": list(Genre.objects.values_list("name", flat=True))})


class SimilarMovies(PublicView):
    @route(responses=inline_serializer("SimilarMovies", {"results": PickSerializer(many=True)}))
    def get(self, request: Request, movie_id: int) -> Response:
        """Up to six movies like this one, the most alike first, with any tags that they share."""
        movie = get_object_or_404(Movie, pk=movie_id)
        return Response({"results": PickSerializer(more_like(movie), many=True).data})


class ExplainedTagSerializer(TagSerializer):
    spoiler = serializers.BooleanField(help_text="Fold it until it is asked for.")
    reasons = serializers.ListField(child=serializers.CharField(), help_text="Sentences, strongest first.")


class ReasonsSerializer(Serializer):
    results = ExplainedTagSerializer(many=True)
    left_out = ExplainedTagSerializer(many=True, help_text="Tags that the ranker does not show.")


class Why(PublicView):
    @route(responses=ReasonsSerializer)
    def get(self, request: Request, movie_id: int) -> Response:
        """The movie's tags in order, with the reasons for each. Refused while a study runs."""
        tags = reasons_for_member(movie=get_object_or_404(Movie, pk=movie_id), viewer=self.viewer)
        shown, left_out = [tag for tag in tags if not tag.left_out], [tag for tag in tags if tag.left_out]
        return Response(ReasonsSerializer({"results": shown, "left_out": left_out}).data)
