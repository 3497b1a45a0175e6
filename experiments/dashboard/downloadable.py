"""Dashboard pages whose tables download as CSV and whose figures download as SVG.

A view hands its tables and figures to `render_downloadable`, and the page's own address then answers
`?csv=NAME` and `?svg=NAME`. A template that extends dashboard/base.html shows them with:

    {% include "dashboard/table.html" with table=tables.NAME %}
    {% include "dashboard/figure.html" with figure=figures.NAME %}
"""

from collections.abc import Iterable, Mapping
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from experiments.presentation.figure import Figure, Style
from experiments.presentation.table import Table
from tagging.common.downloads import as_download, csv_download
from tagging.models import Site
from tagging.site.selectors import current_site


def wants_file(request: HttpRequest) -> bool:
    return "csv" in request.GET or "svg" in request.GET


def render_downloadable(
    request: HttpRequest,
    template: str,
    context: Mapping[str, Any],
    *,
    tables: Iterable[Table] = (),
    figures: Iterable[Figure] = (),
    prefix: str = "taglens",
    simulated: bool = False,
) -> HttpResponse:
    """`prefix` starts each file's name. On a demo or simulated site every file is marked as simulated."""
    figures_by_name = {figure.name: figure for figure in figures}
    tables_by_name = {
        table.name: table for table in (*tables, *(figure.table for figure in figures_by_name.values()))
    }
    if not wants_file(request):
        query = f"{request.GET.urlencode()}&" if request.GET else ""
        return render(
            request,
            template,
            {"query": query, **context, "tables": tables_by_name, "figures": figures_by_name},
        )
    simulated = simulated or current_site().kind != Site.Kind.REAL
    if table := tables_by_name.get(request.GET.get("csv", "")):
        response = csv_download(f"{prefix}-{table.name}.csv")
        table.write(response, simulated=simulated)
        return response
    if figure := figures_by_name.get(request.GET.get("svg", "")):
        return as_download(_svg(request, figure, simulated), f"{prefix}-{figure.name}.svg")
    raise Http404("This page has no such table or figure.")


def _svg(request: HttpRequest, figure: Figure, simulated: bool) -> HttpResponse:
    style = Style(dark="dark" in request.GET, narrow="narrow" in request.GET)
    # An SVG carries its colours as inline styles, which the site's own policy would strip.
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
    return HttpResponse(
        figure.svg(style, simulated=simulated), "image/svg+xml; charset=utf-8", headers=policy
    )
