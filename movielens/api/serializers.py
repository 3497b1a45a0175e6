"""Serializers for movies and tags. Like the pages, they reveal no count, score or arm."""

from typing import Any

from rest_framework import serializers

from movielens.api.base import Serializer
from tagging.models import Thumb

THUMB_VALUES = {"up": Thumb.UP, "down": Thumb.DOWN}


class ThumbField(serializers.ChoiceField):
    """A stored thumb as "up" or "down"."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(list(THUMB_VALUES), **kwargs)

    def to_representation(self, value: Any) -> Any:
        return {Thumb.UP: "up", Thumb.DOWN: "down"}.get(value)


class TagSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()


class ShownTagSerializer(TagSerializer):
    thumb = ThumbField(allow_null=True, help_text="Your own.")
    mine = serializers.BooleanField(help_text="Whether you applied it too.")
    spoiler = serializers.BooleanField(help_text="Fold it until it is asked for.")


class MovieTitleSerializer(Serializer):
    id = serializers.IntegerField(source="movie.pk")
    item = serializers.CharField(source="movie.public_id", help_text="Its id in the site's own files.")
    title = serializers.CharField(source="movie.title")
    year = serializers.IntegerField(source="movie.year", allow_null=True)
    image = serializers.CharField(
        source="movie.image_url", allow_null=True, help_text="Its poster's path on this site."
    )


class MovieSerializer(MovieTitleSerializer):
    genres = serializers.ListField(source="movie.genre_names", child=serializers.CharField())
    tags = ShownTagSerializer(many=True)
    my_tags = ShownTagSerializer(source="own", many=True)


class MovieDetailSerializer(MovieSerializer):
    synopsis = serializers.CharField(source="movie.synopsis.text", allow_null=True)
    synopsis_source = serializers.CharField(source="movie.synopsis.source", allow_null=True)
    synopsis_licence = serializers.CharField(source="movie.synopsis.licence", allow_null=True)
    url = serializers.CharField(source="movie.url", allow_blank=True, help_text="Its page on another site.")
    imdb_url = serializers.CharField(source="movie.imdb_url", allow_null=True)
    tmdb_url = serializers.CharField(source="movie.tmdb_url", allow_null=True)


class PickSerializer(MovieTitleSerializer):
    shared_tags = TagSerializer(source="shared", many=True, help_text="Up to three, by name.")


class PicksSerializer(Serializer):
    from_your_tags = PickSerializer(many=True)
    needing_a_thumb = PickSerializer(many=True)
