"""The figures, tables and summary of an offline evaluation. Needs no Django."""

from experiments.evaluation.figures import evaluation_figures
from experiments.presentation.figure import Figure
from tagging.ranking import Evaluation

__all__ = ["draw"]


def draw(evaluation: Evaluation, name: str = "figure4") -> Figure:
    """The figure "figure4", "figure5" or "gains". A notebook shows it, and `svg()` gives its text."""
    figures = {figure.name: figure for figure in evaluation_figures(evaluation.to_json())}
    if name not in figures:
        raise ValueError(f"The figures are {', '.join(figures)}, not {name!r}.")
    return figures[name]
