"""Base classes of the API's views, and its pagination."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, cast

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.permissions import IsAuthenticatedOrReadOnly
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from movielens.common.paging import MAX_PAGE, PAGE_SIZE, Page, Sliceable, page_of
from tagging.models import Member
from tagging.site.members import member_of, viewer_of

MAX_PAGE_SIZE = 100
MAX_UNKNOWN_NAMED = 20
Handler = Callable[..., Response]


class Serializer(serializers.Serializer[Any]):
    # It refuses unknown fields. DRF would ignore them, and so act on a request that meant something else.

    def to_internal_value(self, data: Any) -> Any:
        known = [field.field_name for field in self._writable_fields]
        given = data if isinstance(data, Mapping) else ()
        if unknown := [name for name in given if name not in (*known, "csrfmiddlewaretoken")]:
            message = f"There is no such field. This takes {', '.join(map(str, known)) or 'none'}."
            raise serializers.ValidationError({name: [message] for name in unknown[:MAX_UNKNOWN_NAMED]})
        return super().to_internal_value(data)


def route(
    *, query: type[Serializer] | None = None, body: type[Serializer] | None = None, **schema: Any
) -> Callable[[Handler], Handler]:
    """Describe a handler in the schema, and validate its parameters and body into the view's `asked`."""

    def decorate(handler: Handler) -> Handler:
        @wraps(handler)
        def checked(view: "View", request: Request, **kwargs: Any) -> Response:
            view.asked = {}
            for shape, data in ((query, request.query_params), (body, request.data)):
                serializer = (shape or Serializer)(data=data)
                serializer.is_valid(raise_exception=True)
                view.asked |= serializer.validated_data
            return handler(view, request, **kwargs)

        return extend_schema(parameters=[query] if query else [], request=body, **schema)(checked)

    return decorate


class View(APIView):
    asked: dict[str, Any]


class MemberView(View):
    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def member(self) -> Member:
        return member_of(self.user)

    def list_page(self, rows: Sliceable, serializer_class: type[Serializer]) -> Response:
        page = page_of(self.request, rows, self.asked["page_size"])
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


def page_serializer(row: type[Serializer], **more: Any) -> serializers.Serializer[Any]:
    fields = {
        "previous": serializers.CharField(allow_null=True),
        "next": serializers.CharField(allow_null=True),
        "results": row(many=True),
        **more,
    }
    return inline_serializer(f"{row.__name__.removesuffix('Serializer')}Page", fields)
