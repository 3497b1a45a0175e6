"""The overview's figures, and its tables of jobs and models."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any

from experiments.presentation.figure import Figure, Style, date_axis, percent_ticks
from experiments.presentation.models import MODEL_COLUMNS, model_cells
from experiments.presentation.table import Column, Marked, Table, count, minute, percent
from movielens.ops.jobs import JobStatus
from tagging.serving.rankers import learned_rankers
from tagging.site.selectors import live_models

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def growth_figures(rows: Sequence[dict[str, Any]]) -> list[Figure]:
    rows = [row | {"rated": row["rated_tags"] / row["tags"] if row["tags"] else 0.0} for row in rows]
    titles = {
        "members": "Members",
        "applications": "Tag applications",
        "thumbs": "Thumbs",
        "rated": "Share of tags rated",
    }

    def figure(key: str, title: str) -> Figure:
        first = next((index for index, row in enumerate(rows) if row[key]), None)
        series = [] if first is None else [(row["day"], row[key]) for row in rows[first:]]
        columns = [Column("Day"), Column(title, percent if key == "rated" else count)]
        draw = partial(_draw_growth, series, key == "rated") if series else None
        return Figure(
            key, title, draw, Table(key, title, columns, series), height=2.2, width=4.8, empty="Nothing yet."
        )

    return [figure(key, title) for key, title in titles.items()]


def _draw_growth(series: Sequence[tuple[str, float]], is_share: bool, axes: "Axes", style: Style) -> None:
    days: Any = [date.fromisoformat(day) for day, _ in series]
    values = [value for _, value in series]
    # The site's accent, since the other colours stand for arms.
    colour = "#ff9d66" if style.dark else "#b23c0b"
    axes.fill_between(days, values, step="post", color=colour, alpha=0.1, linewidth=0)
    axes.step(days, values, where="post", color=colour, marker="o", markersize=4, markevery=[len(days) - 1])
    axes.set_ylim(0, max(values) * 1.1)
    date_axis(axes, days[0], days[-1], most=4 if style.narrow else 5)
    if is_share:
        percent_ticks(axes.yaxis, most=4)
    else:
        axes.locator_params(axis="y", nbins=4, integer=True)
        axes.yaxis.set_major_formatter("{x:,.0f}")


def jobs_table(statuses: Sequence[JobStatus]) -> Table:
    def row(status: JobStatus) -> list[Any]:
        last = status.active or status.ended
        return [
            status.title + ", nightly" * status.is_nightly,
            _job_state(status),
            last and minute(last.started_at),
            status.succeeded_at and minute(status.succeeded_at),
            last and (last.message or ("" if status.active else status.learned_nothing)),
        ]

    headings = ("Job", "State", "Last start (UTC)", "Last success", "Message")
    note = "A nightly job’s last success is that of its schedule, not of a run that staff asked for."
    return Table("jobs", "Jobs", [Column(name, missing="") for name in headings], [*map(row, statuses)], note)


def _job_state(status: JobStatus) -> Marked:
    if run := status.active or status.failed:
        return Marked(run.get_state_display(), badge=run.state)
    if not status.ended:
        return Marked("Never run", badge="waiting")
    if status.is_late:
        return Marked("Overdue", badge="alarm")
    return (
        Marked("Learned nothing", badge="warning") if status.learned_nothing else Marked("Done", badge="done")
    )


def models_table() -> Table:
    live = live_models()
    rows = [[name, *model_cells(name, live.get(name))] for name in learned_rankers()]
    return Table("models", "Live models", [Column("Ranker"), *MODEL_COLUMNS], rows)
