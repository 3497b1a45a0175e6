"""Adding, removing, thumbing and reporting tags."""

from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from experiments.serving.services import set_thumb
from movielens.api.base import MemberView, PageQuery, PublicView, Serializer, page_serializer, route
from movielens.api.serializers import THUMB_VALUES, ShownTagSerializer, TagSerializer
from movielens.common.limits import count_against_limit
from movielens.common.paging import page_of
from tagging.models import Application, Member, Movie, Tag, TagReport, Thumb
from tagging.moderation.services import report_tag
from tagging.serving.tag_lists import as_seen_by, tags_by_name
from tagging.tags.selectors import find_tag
from tagging.tags.services import adopt_tag, apply_tag, remove_tag
from tagging.text.tags import MAX_TYPED_LENGTH

Origin = Application.Origin


class NewTagSerializer(Serializer):
    name = serializers.CharField(max_length=MAX_TYPED_LENGTH, help_text="One tag, commas and all.")
    origin = serializers.ChoiceField([Origin.TYPED.value, Origin.ADOPTED.value], default=Origin.TYPED.value)


class ThumbSerializer(Serializer):
    value = serializers.ChoiceField(list(THUMB_VALUES), help_text="Up means worth showing for this movie.")


class ReportSerializer(Serializer):
    reason = serializers.ChoiceField(TagReport.Reason.values)


class MovieTags(PublicView):
    @route(query=PageQuery, responses=page_serializer(ShownTagSerializer))
    def get(self, request: Request, movie_id: int) -> Response:
        """All of a movie's tags, from A to Z."""
        movie = get_object_or_404(Movie, pk=movie_id)
        page = page_of(request, tags_by_name(movie), self.asked["page_size"])
        tags = as_seen_by(self.viewer, movie, page.rows)
        return self.paged(page, ShownTagSerializer(tags, many=True).data)

    @route(body=NewTagSerializer, responses={201: TagSerializer})
    def post(self, request: Request, movie_id: int) -> Response:
        """Apply a tag. Applying it again changes nothing."""
        movie, member = get_object_or_404(Movie, pk=movie_id), self.member
        count_against_limit("tags", member.pk)
        if self.asked["origin"] == Origin.ADOPTED and (known := find_tag(self.asked["name"])):
            tag = adopt_tag(member=member, movie=movie, tag=known)
        else:
            tag = apply_tag(member=member, movie=movie, name=self.asked["name"])
        return Response(TagSerializer(tag).data, status.HTTP_201_CREATED)


class TagActionView(MemberView):
    def count_and_load(self, action: str, movie_id: int, tag_id: int) -> tuple[Member, Movie, Tag]:
        member = self.member
        count_against_limit(action, member.pk)
        return member, get_object_or_404(Movie, pk=movie_id), get_object_or_404(Tag, pk=tag_id)


class MovieTag(TagActionView):
    @route(responses={204: None})
    def delete(self, request: Request, movie_id: int, tag_id: int) -> Response:
        """Remove your own application. Other members' stay."""
        member, movie, tag = self.count_and_load("tags", movie_id, tag_id)
        if not remove_tag(member=member, movie=movie, tag=tag):
            raise Http404("You have not applied that tag to this movie.")
        return Response(status=status.HTTP_204_NO_CONTENT)


class MovieTagThumb(TagActionView):
    @route(body=ThumbSerializer, responses=ThumbSerializer)
    def put(self, request: Request, movie_id: int, tag_id: int) -> Response:
        """Set your thumb. A retry is harmless."""
        member, movie, tag = self.count_and_load("thumbs", movie_id, tag_id)
        set_thumb(member=member, movie=movie, tag=tag, value=THUMB_VALUES[self.asked["value"]])
        return Response(self.asked)

    @route(responses={204: None})
    def delete(self, request: Request, movie_id: int, tag_id: int) -> Response:
        """Take your thumb back."""
        member, movie, tag = self.count_and_load("thumbs", movie_id, tag_id)
        set_thumb(member=member, movie=movie, tag=tag, value=Thumb.NONE)
        return Response(status=status.HTTP_204_NO_CONTENT)


class MovieTagReport(TagActionView):
    @route(body=ReportSerializer, responses={201: ReportSerializer})
    def post(self, request: Request, movie_id: int, tag_id: int) -> Response:
        """Ask the moderators to look at a tag."""
        member, movie, tag = self.count_and_load("reports", movie_id, tag_id)
        report_tag(member=member, movie=movie, tag=tag, reason=self.asked["reason"])
        return Response(self.asked, status.HTTP_201_CREATED)
