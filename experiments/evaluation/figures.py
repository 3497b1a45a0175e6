"""An offline evaluation's figures: the gains, and the paper's Figures 4 and 5."""

from dataclasses import replace
from typing import TYPE_CHECKING

from experiments.evaluation.summary import Result, best_first, named
from experiments.evaluation.tables import metric_table
from experiments.presentation.figure import Figure, Style
from experiments.presentation.table import score, signed
from tagging.ranking import RANKERS
from tagging.ranking.evaluation.run import BASELINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# For stored results that do not say which of their rankers use thumbs.
_EXPLICIT = {name for name, ranker in RANKERS.items() if ranker.uses_thumbs}
_FOR_COMPARISON = {"random", BASELINE, "apps-per-item", "all-implicit"}
_INCHES_A_ROW = 0.29


def evaluation_figures(result: Result) -> list[Figure]:
    rankers = best_first(result)
    scored = [name for name in rankers if result["rankers"][name]["metrics"]]
    thumbed = {name for name in rankers if result["rankers"][name].get("uses_thumbs", name in _EXPLICIT)}
    implicit = [name for name in rankers if name not in thumbed]
    explicit = [name for name in rankers if name in thumbed | _FOR_COMPARISON]
    beside = "Rankers that use thumbs, beside four that don’t (the paper’s Figure 5)"
    gains = _figure(result, "gains", f"Gain in item-top-3 over {BASELINE}", scored, "gains")
    return [
        replace(gains, table=metric_table(result, "item_top_n")),
        _figure(result, "figure4", "Implicit rankers (the paper’s Figure 4)", implicit, "metrics"),
        _figure(result, "figure5", beside, explicit, "metrics"),
    ]


def _figure(result: Result, name: str, title: str, rankers: list[str], kind: str) -> Figure:
    return Figure(
        name=name,
        title=title,
        draw=lambda axes, style: _draw(axes, style, result, rankers, kind),
        table=replace(metric_table(result, "item_top_n", name, rankers), title=title),
        note=f"95% intervals; the dashed line is {BASELINE}. A filled mark differs from it "
        "by the paired test, which two overlapping intervals can hide.",
        height=0.8 + _INCHES_A_ROW * len(rankers),
    )


def _draw(axes: "Axes", style: Style, result: Result, rankers: list[str], kind: str) -> None:
    show = signed if kind == "gains" else score
    blue = style.colour(4 if style.dark else 0)
    edge = axes.get_yaxis_transform()
    axes.axvline(result["rankers"][BASELINE][kind]["item_top_n"]["value"], color=style.muted, ls="--", lw=0.9)
    for row, name in enumerate(rankers):
        found = result["rankers"][name]
        if not found[kind]:
            axes.text(0.01, row, "no data", transform=edge, va="center", style="italic", color=style.muted)
            continue
        interval, gain = found[kind]["item_top_n"], found["gain"]
        colour = blue if gain["value"] > 0 else style.muted
        fill = style.surface if gain["low"] <= 0 <= gain["high"] else colour
        axes.plot([interval["low"], interval["high"]], [row, row], color=colour, lw=2)
        axes.plot(interval["value"], row, "o", color=colour, markerfacecolor=fill, mew=1.5, ms=7)
        if not style.narrow:
            axes.text(1.015, row, show(interval["value"]), transform=edge, va="center")
    untrained = {name for name in rankers if result["rankers"][name]["status"] == "untrained"}
    labels = [named(result, name) + " (untrained)" * (name in untrained) for name in rankers]
    axes.set_yticks(range(len(rankers)), labels, color=style.ink)
    axes.set_ylim(len(rankers) - 0.4, -0.6)
    axes.set_xlabel("Gain in item-top-3" if kind == "gains" else "item-top-3")
    axes.locator_params(axis="x", nbins=3 if style.narrow else 8)
    axes.grid(False, axis="y")
    axes.grid(True, axis="x")
