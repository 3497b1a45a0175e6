"""What a page needs to stand alone as one file."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from django.contrib.staticfiles import finders

from experiments.presentation.figure import Figure


def styles(*more: str) -> str:
    paths = (Path(str(finders.find(f"taglens/{name}.css"))) for name in ("base", "forms", "dashboard", *more))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def embedded(figures: Iterable[Figure], svgs: dict[str, str]) -> dict[str, Figure]:
    """The figures by name, each with its SVG as a data URL."""
    encoded = {name: b64encode(svg.encode()).decode() for name, svg in svgs.items()}
    return {
        each.name: replace(each, url=f"data:image/svg+xml;base64,{encoded[each.name]}") for each in figures
    }
