"""Taking the survey. Every route answers with the member's progress."""

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from movielens.api.base import MemberView, Serializer, route
from movielens.api.serializers import MovieTitleSerializer, TagSerializer
from tagging.models import Movie
from tagging.site.selectors import current_site
from tagging.survey.selectors import MAX_TAGS, MOVIES_ASKED, movies_rated, open_sheet
from tagging.survey.services import STARS, next_sheet, rate_tags, skip_movie


def _stars(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(
        min_value=STARS[0], max_value=STARS[-1], allow_null=True, help_text=help_text
    )


class SurveyTagSerializer(TagSerializer):
    stars = _stars("Your own rating so far.")


class SurveyMovieSerializer(MovieTitleSerializer):
    tags = SurveyTagSerializer(many=True, help_text="A random sample. Show it in this order.")


class SurveySerializer(Serializer):
    open = serializers.BooleanField()
    movies_asked = serializers.IntegerField(help_text="This many complete the survey. You may go on.")
    movies_rated = serializers.IntegerField()
    movie = SurveyMovieSerializer(allow_null=True, help_text="The one that you have yet to finish.")


class RatedSerializer(SurveySerializer):
    not_saved = serializers.ListField(
        child=serializers.IntegerField(),
        help_text="Tags that you rated too late: they were hidden, removed or marked as spoilers meanwhile.",
    )


class RatingSerializer(Serializer):
    tag = serializers.IntegerField(help_text="Its id.")
    stars = _stars("A tag with 3 or more would be shown. Null takes a rating back.")


class RatingsSerializer(Serializer):
    ratings = serializers.ListField(
        child=RatingSerializer(), max_length=MAX_TAGS, help_text="Tags that you leave out keep their stars."
    )
    finish = serializers.BooleanField(default=True, help_text="False saves them and keeps the movie open.")

    def validate_ratings(self, ratings: list[dict[str, int]]) -> dict[int, int]:
        stars = {rating["tag"]: rating["stars"] for rating in ratings}
        if len(stars) < len(ratings):
            raise serializers.ValidationError("Rate each tag once.")
        return stars


class _SurveyView(MemberView):
    def progress(self, shape: type[Serializer] = SurveySerializer, **more: object) -> Response:
        member, is_open = self.member, current_site().survey_open
        progress = {
            "open": is_open,
            "movies_asked": MOVIES_ASKED,
            "movies_rated": movies_rated(member),
            "movie": open_sheet(member) if is_open else None,
        }
        return Response(shape(progress | more).data)


class Survey(_SurveyView):
    @route(responses=SurveySerializer)
    def get(self, request: Request) -> Response:
        """Your progress, and the movie to resume, if any."""
        return self.progress()


class NextMovie(_SurveyView):
    @route(responses=SurveySerializer)
    def post(self, request: Request) -> Response:
        """Draw a movie, unless one is unfinished. `movie` is null when none is left for you."""
        next_sheet(member=self.member)
        return self.progress()


class Ratings(_SurveyView):
    @route(body=RatingsSerializer, responses=RatedSerializer)
    def put(self, request: Request, movie_id: int) -> Response:
        """Rate tags of a movie that was drawn for you. A retry is harmless."""
        movie = get_object_or_404(Movie, pk=movie_id)
        not_saved = rate_tags(
            member=self.member, movie=movie, stars=self.asked["ratings"], finish=self.asked["finish"]
        )
        return self.progress(RatedSerializer, not_saved=not_saved)


class Skip(_SurveyView):
    @route(responses=SurveySerializer)
    def post(self, request: Request, movie_id: int) -> Response:
        """Skip a movie that you don't know. Ratings that you saved for it are dropped."""
        skip_movie(member=self.member, movie=get_object_or_404(Movie, pk=movie_id))
        return self.progress()
