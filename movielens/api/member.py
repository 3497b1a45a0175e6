"""A member's own account and records."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, status
from rest_framework.fields import empty
from rest_framework.request import Request
from rest_framework.response import Response

from movielens.accounts.services import leave, records, revoke_token
from movielens.api.base import MemberView, PageQuery, Serializer, page_serializer, route
from movielens.api.serializers import PicksSerializer, TagSerializer, ThumbField
from tagging.search.recommendations import picks_for
from tagging.serving.activity import HISTORY_COLUMNS, named_thumbs
from tagging.site.members import set_opted_out


class _StatedBoolean(serializers.BooleanField):
    # DRF reads a form without the field, such as JSON sent by `curl -d`, as an unticked box.
    default_empty_html = empty


class MeSerializer(Serializer):
    username = serializers.CharField(source="user.username", read_only=True)
    opted_out = _StatedBoolean(help_text="Whether you are outside all studies.")


class LeavingSerializer(Serializer):
    password = serializers.CharField(trim_whitespace=False, max_length=4_096)
    remove_contributions = serializers.BooleanField(
        default=False, help_text="Otherwise they stay, anonymously."
    )


class OwnTagSerializer(Serializer):
    movie = serializers.IntegerField(source="movie_id")
    tag = TagSerializer()


class OwnThumbSerializer(Serializer):
    movie = serializers.IntegerField(source="movie_id")
    tag = serializers.SerializerMethodField()
    value = ThumbField()

    @extend_schema_field(TagSerializer)
    def get_tag(self, thumb: Any) -> dict[str, Any]:
        return {"id": thumb.tag_id, "name": thumb.tag_name}


class Me(MemberView):
    @route(responses=MeSerializer)
    def get(self, request: Request) -> Response:
        return Response(MeSerializer(self.member).data)

    @route(body=MeSerializer, responses=MeSerializer)
    def put(self, request: Request) -> Response:
        """Opt out of studies, or back in."""
        set_opted_out(member=self.member, **self.asked)
        return Response(MeSerializer(self.member).data)


class MyTags(MemberView):
    @route(query=PageQuery, responses=page_serializer(OwnTagSerializer))
    def get(self, request: Request) -> Response:
        """The newest first."""
        own = self.member.applications.select_related("tag").order_by("-pk")
        return self.list_page(own, OwnTagSerializer)


class MyThumbs(MemberView):
    @route(query=PageQuery, responses=page_serializer(OwnThumbSerializer))
    def get(self, request: Request) -> Response:
        """The newest first."""
        return self.list_page(named_thumbs(self.member), OwnThumbSerializer)


class MyData(MemberView):
    @route(responses={200: {"type": "array", "items": {"type": "object", "required": list(HISTORY_COLUMNS)}}})
    def get(self, request: Request) -> Response:
        """Every tag, thumb, survey rating, report, search and consent of yours."""
        rows = records(self.member)
        return Response([dict(zip(HISTORY_COLUMNS, row, strict=True)) for row in rows])


class MyToken(MemberView):
    @route(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Revoke your token."""
        revoke_token(user=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Leaving(MemberView):
    @route(body=LeavingSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Delete your account, for good."""
        leave(user=self.user, **self.asked)
        return Response(status=status.HTTP_204_NO_CONTENT)


class MyPicks(MemberView):
    @route(responses=PicksSerializer)
    def get(self, request: Request) -> Response:
        """Movies with the tags that you like, and well-known movies whose tags most need a thumb."""
        return Response(PicksSerializer(picks_for(self.member)).data)
