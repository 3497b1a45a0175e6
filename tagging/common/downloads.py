"""Files that people download from a page."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header


def csv_download(filename: str) -> HttpResponse:
    """A response to write CSV to. It starts with the byte-order mark that makes Excel read UTF-8."""
    return as_download(HttpResponse("\ufeff", "text/csv; charset=utf-8"), filename)


def as_download(response: HttpResponse, filename: str) -> HttpResponse:
    response["Content-Disposition"] = content_disposition_header(True, filename) or ""
    return response
