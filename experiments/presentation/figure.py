"""SVG figures and their shared style. matplotlib is imported only when one is drawn."""

import io
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from experiments.presentation.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# Okabe and Ito's palette, which colour-blind readers can tell apart. dashboard.css repeats it.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c", "#b8ab00")
MARKERS = "osD^vPX*"
WIDE, NARROW = 9.0, 3.5
LEGEND_ROW = 0.21

# matplotlib's settings and font cache are global, and the server is multithreaded.
_drawing = threading.Lock()


@dataclass(frozen=True)
class Style:
    dark: bool = False
    narrow: bool = False

    @property
    def ink(self) -> str:
        return "#eceae6" if self.dark else "#1f1c18"

    @property
    def muted(self) -> str:
        return "#a3abb6" if self.dark else "#655e54"

    @property
    def line(self) -> str:
        return "#313842" if self.dark else "#e0dacf"

    @property
    def surface(self) -> str:
        return "#1d2127" if self.dark else "#ffffff"

    @property
    def accent(self) -> str:
        """For a figure of the whole site, since the other colours stand for arms."""
        return "#ff9d66" if self.dark else "#b23c0b"

    @property
    def legend_columns(self) -> int:
        return 1 if self.narrow else 4

    def colour(self, series: int) -> str:
        return SERIES[series % len(SERIES)]

    def marker(self, series: int) -> str:
        return MARKERS[series % len(MARKERS)]


LIGHT = Style()


@dataclass(frozen=True)
class Figure:
    """`draw` fills the axes, or is None if there is not enough data. `table` has the same numbers."""

    name: str
    title: str
    draw: Callable[["Axes", Style], None] | None
    table: Table
    note: str = ""
    height: float = 3.4
    empty: str = "Not enough data."
    width: float = WIDE
    legend_entries: int = 0
    url: str = ""  # of its image, in an exported page

    @property
    def has_data(self) -> bool:
        """For templates, which would call `draw` if they tested it."""
        return self.draw is not None

    @property
    def size(self) -> dict[str, int]:
        """Its wide and narrow sizes in points, so that a page can reserve room while it loads."""
        sides = (*self.inches(Style()), *self.inches(Style(narrow=True)))
        names = ("width", "height", "narrow", "narrow_height")
        return {name: round(72 * side) for name, side in zip(names, sides, strict=True)}

    def inches(self, style: Style) -> tuple[float, float]:
        """Width and height. A legend adds its rows, so that it takes no room from the plot."""
        rows = math.ceil(self.legend_entries / style.legend_columns)
        return NARROW if style.narrow else self.width, self.height + LEGEND_ROW * rows

    def _repr_svg_(self) -> str:
        """Shows the figure in a Jupyter notebook."""
        return self.svg()

    def svg(self, style: Style = LIGHT, *, simulated: bool = False) -> str:
        import matplotlib
        from matplotlib import figure

        with _drawing, matplotlib.rc_context(_settings(style)):
            canvas = figure.Figure(figsize=self.inches(style), layout="constrained")
            axes = canvas.add_subplot()
            if self.draw:
                self.draw(axes, style)
            else:
                axes.set_axis_off()
                axes.text(0.5, 0.5, "Not enough data", ha="center", color=style.muted)
            if simulated:
                canvas.suptitle(
                    "Simulated data", x=0.995, ha="right", size=8.5, style="italic", color=style.muted
                )
            file = io.StringIO()
            canvas.savefig(file, format="svg", metadata={"Title": self.title, "Date": None, "Creator": None})
        return file.getvalue()


def legend(axes: "Axes", style: Style) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=style.legend_columns, borderaxespad=0.3)


def percent_ticks(axis: "Axis", *, most: int) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 4) + 0:g}%" if share < 1.001 else "")


def date_axis(axes: "Axes", first: date, last: date, *, most: int) -> None:
    """Ticks fall on whole days, however few there are."""
    from matplotlib import dates

    margin = timedelta(days=max(1, 3 - (last - first).days // 2))
    limits: Any = (first - margin, last + margin)
    if (last - first).days < 50:
        axes.set_xlim(limits)
    locator = dates.AutoDateLocator(minticks=2, maxticks=most + 1)  # type: ignore[no-untyped-call]
    labels = ["%Y", "%b", "%d %b", "", "", ""]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(
        dates.ConciseDateFormatter(
            locator, formats=labels, zero_formats=["", "%Y", "%d %b", "%d %b", "", ""], show_offset=False
        )  # type: ignore[no-untyped-call]
    )


def _settings(style: Style) -> dict[Any, Any]:
    return {
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "taglens",  # the same figure gives the same file
        "font.sans-serif": ["Inter", "Segoe UI", "Roboto", "Helvetica", "Arial", "DejaVu Sans"],
        "font.size": 9.5 if style.narrow else 10,
        "text.color": style.ink,
        "figure.facecolor": style.surface,
        "axes.facecolor": style.surface,
        "axes.edgecolor": style.muted,
        "axes.labelcolor": style.muted,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "axes.axisbelow": True,
        "axes.grid": True,
        "axes.grid.axis": "y",
        "grid.color": style.line,
        "xtick.color": style.muted,
        "ytick.color": style.muted,
        "ytick.major.size": 0,
        "legend.frameon": False,
        "date.converter": "concise",
    }
