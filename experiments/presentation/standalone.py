"""A page as one HTML file, which holds its own styles and figures."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from tagging.site.selectors import current_site


def render_standalone(
    template: str, context: dict[str, Any], *, title: str, svgs: dict[str, str], styles: Sequence[str] = ()
) -> str:
    """The context has lists of `tables` and `figures`. `svgs` holds each figure's drawing, by its name."""
    paths = (
        Path(str(finders.find(f"taglens/{name}.css"))) for name in ("base", "forms", "dashboard", *styles)
    )
    urls = {
        name: f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}" for name, svg in svgs.items()
    }
    context = context | {
        "standalone": True,
        "title": title,
        "body": template,
        "taglens": current_site(),
        "css": "\n".join(path.read_text(encoding="utf-8") for path in paths),
        "tables": {table.name: table for table in context["tables"]},
        "figures": {figure.name: replace(figure, url=urls[figure.name]) for figure in context["figures"]},
    }
    return render_to_string("experiments/standalone.html", context)
