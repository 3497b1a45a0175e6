"""The site's own thumbs-up precision by week, which shows an owner whether its tags are getting better."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from django.db.models import Count, Exists, Min, OuterRef, Q

from experiments.models import Experiment
from experiments.presentation.figure import Figure, Style, date_axis, legend, percent_ticks
from experiments.presentation.table import Column, Table, count, percent
from experiments.stats.estimates import jackknife_se, leave_one_out, t_multiplier, t_test
from experiments.stats.thumbs import Floats, numbered
from tagging import clock
from tagging.models import Application, Member, Thumb, TrainedModel
from tagging.tags.community import day_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WEEK = timedelta(weeks=1)
WEEKS_SHOWN, WEEKS_COMPARED = 52, 4
MIN_RATERS = 5
ALPHA = 0.05

Week = dict[str, Any]


def count_precision() -> dict[str, Any]:
    """The `weeks` in which enough members thumbed, and a sentence on their `trend`. It reads every thumb."""
    this_week = _monday(clock.now().date())
    mondays = [this_week - back * WEEK for back in reversed(range(WEEKS_SHOWN))]
    ups, thumbs = _by_week_and_rater(mondays)
    launched = Experiment.objects.filter(design=Experiment.Design.BROWSING, launched_at__isnull=False)
    studies = [(study.starts_at, study.closes_at) for study in launched]
    shown = np.flatnonzero(np.count_nonzero(thumbs, axis=1) >= MIN_RATERS)
    weeks = [_week(mondays[index], ups[index], thumbs[index], studies) for index in shown]
    return {"weeks": weeks, "trend": _trend(weeks, ups[shown], thumbs[shown]) if weeks else ""}


def precision_figure(weeks: Sequence[Week]) -> Figure:
    title = "Thumbs-up precision by week"
    columns = {
        "monday": Column("Week from"),
        "precision": Column("Thumbs up", percent),
        "low": Column("95% from", percent),
        "high": Column("95% to", percent),
        "thumbs": Column("Thumbs", count),
        "raters": Column("Members", count),
        "study": Column("A study ran", lambda ran: "Yes" if ran else "No"),
    }
    rows = [[week[key] for key in columns] for week in weeks]
    return Figure(
        "precision",
        title,
        partial(_draw, weeks) if weeks else None,
        Table("precision", title, list(columns.values()), rows),
        note="The share of members’ thumbs that were up. A thin line spans each week’s likely values. "
        "Thumbs on one’s own tags, thumbs from before the site began and panels’ answers are left out.",
        height=2.8,
        legend_entries=any(week["study"] for week in weeks),
        empty=f"Once {MIN_RATERS} members have thumbed tags in one week, you will see here whether the "
        "site’s tags are getting better. Ask them to thumb the tags of movies that they know.",
    )


def _by_week_and_rater(mondays: Sequence[date]) -> tuple[Floats, Floats]:
    """Ups and thumbs, each as a table of weeks by raters."""
    # The first import stores a ranker's version. Older thumbs were imported, and judged another site's lists.
    began = TrainedModel.objects.aggregate(at=Min("created_at", default=clock.now()))["at"]
    own = Application.objects.filter(member=OuterRef("member"), movie=OuterRef("movie"), tag=OuterRef("tag"))
    rows = (
        Thumb.objects.filter(~Exists(own), set_at__range=(max(began, _start(mondays[0])), clock.now()))
        .exclude(member__source=Member.PANEL_SOURCE)
        .annotate(day=day_of("set_at"))
        .values_list("day", "member")
        .annotate(ups=Count("pk", filter=Q(value=Thumb.UP)), thumbs=Count("pk"))
    )
    found = np.fromiter(rows.iterator(), [("day", "M8[D]"), ("member", int), ("ups", int), ("thumbs", int)])
    week = (found["day"] - np.datetime64(mondays[0])) // np.timedelta64(WEEK)
    rater, raters = numbered(found["member"])
    ups, thumbs = np.zeros((2, len(mondays), raters))
    np.add.at(ups, (week, rater), found["ups"])
    np.add.at(thumbs, (week, rater), found["thumbs"])
    return ups, thumbs


def _week(monday: date, ups: Floats, thumbs: Floats, studies: Sequence[tuple[datetime, datetime]]) -> Week:
    precision, raters = ups.sum() / thumbs.sum(), int(np.count_nonzero(thumbs))
    se = jackknife_se(leave_one_out(ups, thumbs), raters)
    half = se and se * t_multiplier(raters, ALPHA)
    return {
        "monday": monday.isoformat(),
        "precision": precision,
        "low": half and max(precision - half, 0),
        "high": half and min(precision + half, 1),
        "thumbs": int(thumbs.sum()),
        "raters": raters,
        "study": any(start < _start(monday + WEEK) and end > _start(monday) for start, end in studies),
    }


def _trend(weeks: Sequence[Week], ups: Floats, thumbs: Floats) -> str:
    """Compares the last weeks with as many of the first, with members as the independent units."""
    if not (span := min(len(weeks) // 2, WEEKS_COMPARED)):
        return f"{weeks[0]['precision']:.0%} of thumbs were up. It takes a second week to show a change."
    ups, thumbs = (np.array([table[:span].sum(axis=0), table[-span:].sum(axis=0)]) for table in (ups, thumbs))
    first, last = ups.sum(axis=1) / thumbs.sum(axis=1)
    shifts, raters = leave_one_out(ups, thumbs), int(np.count_nonzero(thumbs.sum(axis=0)))
    se = jackknife_se(shifts[1] - shifts[0], raters)
    if se and t_test(last - first, se, raters=raters, alpha=ALPHA).significant:
        verdict = f"Members like the tags {'more' if last > first else 'less'} than they did"
    else:
        verdict = "There is no clear change"
    period = f"{span} weeks" if span > 1 else "week"
    said = f"{verdict}: {last:.0%} of thumbs were up in the last {period} shown, "
    said += f"against {first:.0%} in the first {period}."
    if any(week["study"] for week in (*weeks[:span], *weeks[-span:])):
        said += " A study’s arms chose tags in those weeks, so this is not the default ranker’s work alone."
    return said


def _draw(weeks: Sequence[Week], axes: "Axes", style: Style) -> None:
    days: Any = [date.fromisoformat(week["monday"]) for week in weeks]
    value, low, high = (
        np.array([week[key] for week in weeks], float) for key in ("precision", "low", "high")
    )
    axes.plot(days, value, color=style.accent, linewidth=1, alpha=0.4)
    axes.errorbar(days, value, [value - low, high - value], fmt="o", ms=5, color=style.accent, linewidth=1.2)
    if in_study := [index for index, week in enumerate(weeks) if week["study"]]:
        hollow: dict[str, Any] = {"color": style.accent, "mfc": style.surface, "ms": 5, "zorder": 3}
        axes.plot(np.take(days, in_study), value[in_study], "o", label="A study ran that week", **hollow)
        legend(axes, style)
    date_axis(axes, days[0], days[-1], most=4 if style.narrow else 9)
    percent_ticks(axes.yaxis, most=5)


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())


def _start(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
