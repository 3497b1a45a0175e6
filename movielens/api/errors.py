"""Gives every API error the same JSON shape, and describes that shape in the schema."""

import logging
from typing import Any

from django.core.exceptions import BadRequest, PermissionDenied, SuspiciousOperation
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.openapi import AutoSchema
from rest_framework import exceptions, serializers
from rest_framework.response import Response

from movielens.common.error_pages import api_error
from movielens.common.limits import TooOftenError
from tagging.common.outages import outage_in
from tagging.errors import RefusedError

logger = logging.getLogger(__name__)


class ErrorDetailSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    message = serializers.CharField()
    fields = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))  # type: ignore[assignment]


class ErrorSerializer(serializers.Serializer[Any]):
    error = ErrorDetailSerializer()


class SchemaWithErrors(AutoSchema):
    def _get_response_bodies(self, direction: Any = "response") -> Any:
        error = self._get_response_for_code(ErrorSerializer, "4XX", direction=direction)  # type: ignore[no-untyped-call]
        return {
            **super()._get_response_bodies(direction),
            "4XX": {**error, "description": "The request was refused."},
            "503": {
                **error,
                "description": "The disk is full, or the database is locked or down. Try again.",
            },
        }


def answer_error(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler

    if outage_in(error):
        return None  # DRF raises it again, and Django's handler answers 503
    known = _as_api_error(error)
    response = exception_handler(known, context)
    assert response is not None
    fields = dict(_flattened(known.detail)) if isinstance(known, exceptions.ValidationError) else {}
    response.data = api_error(known.default_code, message_of(known), fields)
    return response


def message_of(error: exceptions.APIException) -> str:
    fields = _flattened(error.detail) if isinstance(error, exceptions.ValidationError) else []
    messages = (f"{name}: {' '.join(texts)}".removeprefix("non_field_errors: ") for name, texts in fields)
    return " ".join(messages) or str(error.detail)


@csrf_exempt
def unknown_route(request: HttpRequest) -> JsonResponse:
    message = "There is no such route. Each one ends in a slash; /api/v1/docs/ lists them."
    return JsonResponse(api_error("not_found", message), status=404)


class _Refused(exceptions.APIException):
    status_code = 400
    default_code = "refused"


def _as_api_error(error: Exception) -> exceptions.APIException:
    match error:
        case exceptions.APIException():
            return error
        case TooOftenError():
            throttled = exceptions.Throttled(detail=str(error))
            throttled.wait = error.seconds  # type: ignore[attr-defined]
            return throttled
        case RefusedError() | BadRequest() | SuspiciousOperation():
            return _Refused(str(error))
        case RecursionError():
            return exceptions.ParseError("The JSON is nested too deeply.")
        case Http404():
            return exceptions.NotFound(str(error) or None)
        case PermissionDenied():
            return exceptions.PermissionDenied()
    logger.error("The API failed", exc_info=error)
    return exceptions.APIException()


def _flattened(detail: Any, name: str = "") -> list[tuple[str, list[str]]]:
    if isinstance(detail, list) and all(isinstance(text, str) for text in detail):
        # Both may quote the input, which can hold a lone surrogate that UTF-8 can't encode.
        name, *texts = (text.encode(errors="backslashreplace").decode() for text in (name, *detail))
        return [(name or "body", texts)] if texts else []
    parts = detail.items() if isinstance(detail, dict) else enumerate(detail)
    return [pair for part, inner in parts for pair in _flattened(inner, f"{name}.{part}".lstrip("."))]
