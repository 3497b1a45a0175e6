"""Base classes of the API's views, and its pagination."""

from typing import Any, cast

from django.contrib.auth.models import User
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.permissions import IsAuthenticatedOrReadOnly
from rest_framework.response import Response
from rest_framework.views import APIView

from movielens.common.paging import MAX_PAGE, PAGE_SIZE, Page, Sliceable, page_of
from tagging.models import Member
from tagging.site.members import member_of, viewer_of

MAX_PAGE_SIZE = 100
Serializer = serializers.Serializer[Any]


class MemberView(APIView):
    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def member(self) -> Member:
        return member_of(self.user)

    def body(self, serializer_class: type[Serializer]) -> dict[str, Any]:
        return _valid(serializer_class(data=self.request.data))

    def query(self, serializer_class: type[Serializer]) -> dict[str, Any]:
        return _valid(serializer_class(data=self.request.query_params))

    def list_page(self, rows: Sliceable, serializer_class: type[Serializer]) -> Response:
        page = page_of(self.request, rows, self.query(PageQuery)["page_size"])
        return self.paged(page, serializer_class(page.rows, many=True).data)

    def paged(self, page: Page, results: Any, **more: Any) -> Response:
        links = {"previous": page.previous_url, "next": page.next_url}
        absolute = {name: url and self.request.build_absolute_uri(url) for name, url in links.items()}
        return Response({**absolute, "results": results, **more})


class PublicView(MemberView):
    permission_classes = [IsAuthenticatedOrReadOnly]

    @property
    def viewer(self) -> Member | None:
        return viewer_of(self.request.user)


class PageQuery(Serializer):
    page = serializers.IntegerField(required=False, min_value=1, max_value=MAX_PAGE)
    page_size = serializers.IntegerField(default=PAGE_SIZE, min_value=1, max_value=MAX_PAGE_SIZE)


def page_serializer(row: type[Serializer], **more: Any) -> Serializer:
    fields = {
        "previous": serializers.CharField(allow_null=True),
        "next": serializers.CharField(allow_null=True),
        "results": row(many=True),
        **more,
    }
    return inline_serializer(f"{row.__name__.removesuffix('Serializer')}Page", fields)


def _valid(serializer: Serializer) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
