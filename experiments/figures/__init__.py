"""Figures, drawn as SVG. matplotlib is imported only when one is drawn."""

from experiments.figures.canvas import Figure, Style

__all__ = ["Figure", "Style"]
