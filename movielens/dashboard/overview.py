"""The Overview page: problems, a new site's first steps, precision, growth and jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from experiments.dashboard.downloadable import render_downloadable, wants_file
from experiments.dashboard.results import open_ones_first, with_reports
from experiments.models import Experiment
from experiments.presentation.figure import Figure, Style, date_axis, percent_ticks
from experiments.presentation.table import Column, Marked, Table, count, minute, percent
from experiments.studies.checks import why_missing
from movielens.dashboard.growth import read_growth
from movielens.dashboard.precision import precision_figure
from movielens.ops.backup.nightly import last_backup, missing_file
from movielens.ops.jobs import JobStatus, job_statuses
from movielens.ops.monitoring.problems import find_problems
from tagging.common import jobs
from tagging.common.access import is_owner, researchers_only
from tagging.models import JobRun, Site
from tagging.ranking.rankers import DEFAULT_RANKER
from tagging.site.selectors import acts_on_site, current_site, live_models
from tagging.tags.community import Totals, totals

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STUDIES_SHOWN = 2


@researchers_only
def overview(request: HttpRequest) -> HttpResponse:
    now, is_page = totals(), not wants_file(request)
    growth = read_growth(now)
    jobs.reap_killed_runs()
    statuses, steps = job_statuses(), first_steps(now, for_owner=is_owner(request.user))
    site = current_site()
    over_time = growth_figures(growth["rows"])
    context = {
        "section": "overview",
        "problems": is_page and find_problems(),
        "steps": steps,
        "next_step": next((step for step in steps if not step.done), None),
        "default_is_missing": why_missing([site.default_ranker]),
        "offers_switch": not site.default_chosen and site.default_ranker != DEFAULT_RANKER,
        "fallback": DEFAULT_RANKER,
        "queued": [each for each in statuses if each.active and each.active.state == JobRun.State.QUEUED],
        "totals": now,
        "share_rated": percent(now.share_rated or 0),
        "studies": with_reports(open_ones_first()[:STUDIES_SHOWN]) if is_page else [],
        "counted_at": datetime.fromisoformat(growth["counted_at"]),
        "over_time": over_time,
        "trend": growth["trend"],
        "backup": last_backup(),
        "backup_is_missing": missing_file(),
        "makes_backups": settings.TAGLENS_BACKUPS_KEPT,
    }
    figures = [precision_figure(growth["weeks"]), *over_time]
    tables = [jobs_table(statuses)]
    return render_downloadable(request, "dashboard/overview.html", context, tables=tables, figures=figures)


@dataclass(frozen=True)
class Step:
    title: str
    done: bool
    how: str
    command: str = ""
    link: str = ""
    url: str = ""


def first_steps(totals: Totals, *, for_owner: bool = False) -> list[Step]:
    """The steps in order, or an empty list once all are done."""
    is_real = current_site().kind == Site.Kind.REAL
    studies = [each for each in Experiment.objects.order_by("-pk") if not (is_real and each.simulated)]
    launched = [study for study in studies if study.launched_at]
    steps = [
        Step(
            "Load movies and tags",
            totals.applications > 0,
            "Rankers choose among the tags that people have applied. Import MovieLens’s, or your own files:",
            command="taglens import_data ml-latest-small",
        ),
        Step(
            "Draft a study",
            bool(studies),
            "A panel needs no community and no thumbs: people whom you recruit judge each ranker’s tags.",
            link="Draft a panel",
            url=f"{reverse('dashboard:new')}?design=panel",
        ),
        Step(
            "Launch it",
            bool(launched),
            "Read its checklist and plan, and launch it. That fixes its design.",
            link="Open the draft",
            url=studies[0].get_absolute_url() if studies else "",
        ),
        Step(
            "Collect answers, and read the result",
            any(study.is_over and study.credited_thumbs.exists() for study in launched),
            "Members’ thumbs count until the study’s end date."
            if launched and not launched[0].is_panel
            else "Send the panel’s link to your participants. It closes when enough of them have finished.",
            link="Open the study",
            url=launched[0].get_absolute_url() if launched else "",
        ),
        Step(
            "Train the rankers",
            any(model.trained and not model.score_file_id for model in live_models().values()),
            "Training needs survey ratings or thumbs from 20 people. "
            "A panel’s answers become thumbs when it closes.",
            link="Train now, or wait for tonight",
            url=reverse("dashboard:rankers"),
        ),
    ]
    if for_owner and is_real:
        how = "Give it a name and a contact address, read its privacy text, and choose who can sign up."
        done, url = acts_on_site().exists(), reverse("dashboard:site")
        steps.insert(0, Step("Make the site yours", done, how, link="Open the Site page", url=url))
    return [] if all(step.done for step in steps) else steps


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
    colour = style.accent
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
