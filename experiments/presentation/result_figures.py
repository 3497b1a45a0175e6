"""A report's figures: the paper's Figures 6 and 7, the differences, and precision over time."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.presentation import result_tables as tables
from experiments.presentation.figure import Figure, Style, date_axis, legend, percent_ticks
from experiments.presentation.result_tables import comparison, precision
from experiments.presentation.result_words import PAPER, is_claimed, measure, needs_both
from experiments.presentation.table import NOT_ENOUGH, percent, points
from experiments.results.report import Report, Section
from experiments.stats import MIN_RATERS
from experiments.stats.counts import MOST_APPLIED

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TWO_RATERS = "Not enough data. It takes answers from two people."


def result_figures(report: Report) -> list[Figure]:
    figures = [_figure_6(report), _differences(report), _figure_7(report)]
    if report.get("counts"):
        figures.append(counts_figure(report))
    return figures if "panel" in report else [*figures, _over_time(report)]


def _figure_6(report: Report) -> Figure:
    liked = "said Yes to" if "panel" in report else "thumbed up"
    return Figure(
        "precision",
        measure(report),
        partial(_draw_arms, report) if _any_precision(report["arms"].values()) else None,
        tables.arms(report),
        note=f"How often people {liked} each arm’s tags, as in Figure 6 of {PAPER}. A thin line spans the "
        "likely values. Two arms can differ even if their lines overlap, so judge by the next figure.",
        height=0.75 + 0.62 * len(report["arms"]),
        empty=TWO_RATERS,
    )


def _differences(report: Report) -> Figure:
    needs = f" Before a study's planned end, arms are compared only from {MIN_RATERS} raters on."
    also = ", also when everyone’s answers are included" * needs_both(report)
    any_result = any(tables.difference(contrast) is not None for contrast in report["contrasts"])
    return Figure(
        "differences",
        "Differences between arms",
        partial(_draw_contrasts, report) if any_result else None,
        tables.contrasts(report),
        note="Each line spans the likely size of a difference. A filled dot marks one that chance "
        f"can hardly explain: its line stays clear of zero{also}.",
        height=0.85 + 0.56 * len(report["contrasts"]),
        empty="Not enough data." + needs * (report["always_valid"] and "panel" not in report),
    )


def _figure_7(report: Report) -> Figure:
    note = f"The arms on lightly and heavily tagged movies, as in Figure 7 of {PAPER}."
    if test := report["interaction"]:
        varies = "more" if test["p_value"] < 0.05 else "no more"
        note += f" The gaps between the arms vary {varies} than chance would explain."
    cells = (arm for part in report["bins"] for arm in part["arms"].values())
    table = tables.density(report)
    return Figure(
        "density",
        table.title,
        partial(_draw_parts, report, report["bins"], "Tag applications") if _any_precision(cells) else None,
        table,
        note=note,
        height=3.5,
        legend_entries=len(report["arms"]),
        empty=TWO_RATERS,
    )


def counts_figure(report: Report) -> Figure:
    halves, table = tables.halves(report), tables.counts(report)
    cells = (arm for part in halves for arm in part["arms"].values())
    return Figure(
        "counts",
        table.title,
        partial(_draw_parts, report, halves, "") if _any_precision(cells) else None,
        table,
        note=f"If counts favour the most applied tags, the line of {MOST_APPLIED} rises against the others. "
        f"That is how {PAPER} explained their first two days, when the arms came out in reverse.",
        height=3.2,
        legend_entries=len(report["arms"]),
        empty=TWO_RATERS,
    )


def _over_time(report: Report) -> Figure:
    rows = [row for row in report["daily"] if not row["bin"]]
    return Figure(
        "over_time",
        "Precision over time",
        partial(_draw_days, list(report["arms"]), rows) if _any_precision(rows) else None,
        tables.daily(report),
        note="All thumbs up to the end of each day, from the nightly log, with always-valid 95% intervals.",
        height=3.5,
        legend_entries=len(report["arms"]),
        empty="Not enough data. The nightly job adds a point for each day.",
    )


def _draw_arms(report: Report, axes: "Axes", style: Style) -> None:
    arms = report["arms"]
    for row, (name, arm) in enumerate(arms.items()):
        _row_label(axes, row, name, style)
        if (value := precision(arm)) is None:
            _beside(axes, 0, row, NOT_ENOUGH, color=style.muted, style="italic")
            continue
        axes.barh(row, value, height=0.4, color=style.colour(row))
        if arm["low"] is not None:
            axes.errorbar(value, row, xerr=_errors([value], [arm]), color=style.ink, capsize=4, linewidth=1.2)
        _beside(axes, arm["high"] or value, row, percent(value), weight="bold")
    widest = max(arm["high"] or precision(arm) or 0 for arm in arms.values())
    axes.set_xlim(0, max(widest, 0.1) * (1.25 if style.narrow else 1.12))
    percent_ticks(axes.xaxis, most=4 if style.narrow else 8)
    _as_rows(axes, len(arms))


def _draw_contrasts(report: Report, axes: "Axes", style: Style) -> None:
    _label_contrasts(axes, list(map(comparison, report["contrasts"])), style)
    for row, contrast in enumerate(report["contrasts"]):
        value, low, high = contrast["difference"], contrast["low"], contrast["high"]
        if value is None or low is None or high is None:
            why = "tied" if contrast.get("tied") else NOT_ENOUGH
            _beside(axes, 0, row, why, color=style.muted, style="italic")
            continue
        found = is_claimed(contrast)
        colour = style.ink if found else style.muted
        axes.plot([100 * low, 100 * high], [row, row], color=colour, linewidth=2)
        axes.plot(100 * value, row, "o", ms=8, mew=1.6, color=colour, mfc=colour if found else style.surface)
        end, side = (low, -1) if value < 0 else (high, 1)  # the end that is further from the line at zero
        _beside(axes, 100 * end, row, points(value), side=side, weight="bold" if found else "normal")
    axes.margins(x=0.25 if style.narrow else 0.12)
    axes.set_xlabel("Difference (percentage points)")


def _label_contrasts(axes: "Axes", names: Sequence[str], style: Style) -> None:
    """Label the rows on the left. On a phone the labels go inside, and the zero line has gaps for them."""
    _as_rows(axes, len(names))
    dashed: dict[str, Any] = {"color": style.muted, "linewidth": 1, "linestyle": (0, (4, 3))}
    if style.narrow:
        for row, name in enumerate(names):
            _row_label(axes, row, name, style)
            axes.plot([0, 0], [row - 0.13, row + 0.35], **dashed)
    else:
        axes.set_yticks(range(len(names)), names, color=style.ink)
        axes.axvline(0, **dashed)


def _draw_parts(report: Report, bins: Sequence[Section], label: str, axes: "Axes", style: Style) -> None:
    names = list(report["arms"])
    for series, name in enumerate(names):
        cells = [part["arms"][name] for part in bins]
        values = _floats(map(precision, cells))
        # Side by side, so that the intervals don't hide each other.
        x = np.arange(len(bins)) + 0.06 * (series - (len(names) - 1) / 2)
        axes.errorbar(x, values, _errors(values, cells), fmt="none", color=style.colour(series), alpha=0.6)
        axes.plot(x, values, marker=style.marker(series), color=style.colour(series), linewidth=2, label=name)
    axes.set_xticks(range(len(bins)), [part["label"] for part in bins])
    axes.set_xlim(-0.45, len(bins) - 0.55)
    axes.set_xlabel(label)
    _precision_axis(axes, style, measure(report))


def _draw_days(names: Sequence[str], rows: Sequence[Section], axes: "Axes", style: Style) -> None:
    for series, name in enumerate(names):
        own = [row for row in rows if row["arm"] == name]
        days: Any = [date.fromisoformat(row["day"]) for row in own]
        colour = style.colour(series)
        low, high = _floats(row["low"] for row in own), _floats(row["high"] for row in own)
        axes.fill_between(days, low, high, color=colour, alpha=0.13, linewidth=0)
        values, marker = _floats(map(precision, own)), style.marker(series)
        axes.plot(
            days, values, color=colour, linewidth=2, marker=marker, markevery=[len(own) - 1], label=name
        )
    date_axis(axes, days[0], days[-1], most=4 if style.narrow else 9)
    _precision_axis(axes, style, "Thumbs-up precision")
    # The first days' intervals are so wide that they would flatten the rest, so they don't set the scale.
    later = _floats(
        value for row in rows[len(rows) // 4 :] for value in (row["low"], row["high"], precision(row))
    )
    if not np.isnan(later).all():
        axes.set_ylim(max(np.nanmin(later) - 0.04, -0.02), min(np.nanmax(later) + 0.04, 1.02))


def _precision_axis(axes: "Axes", style: Style, label: str) -> None:
    percent_ticks(axes.yaxis, most=6)
    if not style.narrow:
        axes.set_ylabel(label)
    legend(axes, style)


def _as_rows(axes: "Axes", rows: int) -> None:
    axes.set_ylim(rows - 0.55, -0.65)
    axes.set_yticks([])
    axes.grid(axis="x")
    axes.grid(False, axis="y")


def _row_label(axes: "Axes", row: int, text: str, style: Style) -> None:
    behind = {"facecolor": style.surface, "linewidth": 0, "pad": 1}
    size = 8.5 if style.narrow and len(text) > 30 else None
    axes.text(
        0.004, row - 0.27, text, transform=axes.get_yaxis_transform(), size=size, bbox=behind, in_layout=False
    )


def _beside(axes: "Axes", x: float, row: int, text: str, side: int = 1, **font: Any) -> None:
    """To the right of x, or with a `side` of -1 to its left."""
    align = "left" if side > 0 else "right"
    axes.annotate(text, (x, row), (7 * side, 0), textcoords="offset points", ha=align, va="center", **font)


def _errors(values: Any, arms: Sequence[Section]) -> list[Any]:
    return [values - _floats(arm["low"] for arm in arms), _floats(arm["high"] for arm in arms) - values]


def _floats(values: Iterable[float | None]) -> Any:
    """None becomes NaN, which matplotlib leaves out."""
    return np.array(list(values), dtype=float)


def _any_precision(arms: Iterable[Section]) -> bool:
    return any(precision(arm) is not None for arm in arms)
