"""Serializers for movies and tags. Like the pages, they reveal no count, score or arm."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from movielens.api.base import Serializer
from tagging.models import Thumb
from tagging.serving.tag_lists import ShownTag

THUMB_VALUES = {"up": Thumb.UP, "down": Thumb.DOWN}
THUMB_WORDS = {value: word for word, value in THUMB_VALUES.items()}


class TagSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()


class ShownTagSerializer(TagSerializer):
    thumb = serializers.SerializerMethodField(help_text="Your own.")
    mine = serializers.BooleanField(help_text="Whether you applied it too.")
    spoiler = serializers.BooleanField(help_text="Fold it until it is asked for.")

    @extend_schema_field(serializers.ChoiceField(list(THUMB_VALUES), allow_null=True))
    def get_thumb(self, tag: ShownTag) -> str | None:
        return THUMB_WORDS.get(tag.thumb)


class MovieSerializer(Serializer):
    id = serializers.IntegerField(source="movie.pk")
    title = serializers.CharField(source="movie.title")
    year = serializers.IntegerField(source="movie.year", allow_null=True)
    genres = serializers.ListField(source="movie.genre_names", child=serializers.CharField())
    tags = ShownTagSerializer(many=True)
    my_tags = ShownTagSerializer(source="own", many=True)


class MovieDetailSerializer(MovieSerializer):
    synopsis = serializers.CharField(source="movie.synopsis.text", allow_null=True)
    synopsis_source = serializers.CharField(source="movie.synopsis.source", allow_null=True)
    synopsis_licence = serializers.CharField(source="movie.synopsis.licence", allow_null=True)
    imdb_url = serializers.CharField(source="movie.imdb_url", allow_null=True)
    tmdb_url = serializers.CharField(source="movie.tmdb_url", allow_null=True)


class PickSerializer(Serializer):
    id = serializers.IntegerField(source="movie.pk")
    title = serializers.CharField(source="movie.title")
    year = serializers.IntegerField(source="movie.year", allow_null=True)
    shared_tags = TagSerializer(source="shared", many=True, help_text="Up to three, by name.")


class PicksSerializer(Serializer):
    from_your_tags = PickSerializer(many=True)
    needing_a_thumb = PickSerializer(many=True)
