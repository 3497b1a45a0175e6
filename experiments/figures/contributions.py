"""What each feature adds to the scores of a movie's best tags."""

from typing import TYPE_CHECKING

import numpy as np
from django.utils.text import Truncator

from experiments.figures.canvas import SERIES, Style
from tagging.selectors.explanations import ExplainedTag

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_contributions(axes: "Axes", style: Style, tags: list[ExplainedTag]) -> None:
    """Stacked bars, from zero outwards. Terms that print as zero for all these tags are left out."""
    terms = {name: np.array([tag.terms[name] for tag in tags]) for name in tags[0].terms}
    drawn = {name: term for name, term in terms.items() if term.round(3).any()}
    rows, gained, lost = np.arange(len(tags)), np.zeros(len(tags)), np.zeros(len(tags))
    for name, term in drawn.items():
        series = list(terms).index(name)  # so that a term keeps its colour from movie to movie
        start = np.where(term >= 0, gained, lost)
        # The palette has eight colours, and `extended` has more terms.
        hatch = "////" if series >= len(SERIES) else None
        axes.barh(
            rows, term, 0.66, start, label=name, color=style.colour(series), ec=style.surface, hatch=hatch
        )
        gained, lost = gained + np.maximum(term, 0), lost + np.minimum(term, 0)
    width = 16 if style.narrow else 32
    axes.set_yticks(rows, [Truncator(tag.name).chars(width) for tag in tags], color=style.ink)
    axes.set_ylim(len(tags) - 0.4, -0.6)
    axes.axvline(0, color=style.muted, lw=0.9)
    axes.set_xlabel("Added to the score")
    axes.locator_params(axis="x", nbins=3 if style.narrow else 8)
    axes.grid(False, axis="y")
    if drawn:
        axes.figure.legend(loc="outside lower center", ncols=2 if style.narrow else 5, fontsize=8.5)
