"""The context of templates/experiments/result.html, for the page and for the exported report."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from experiments.presentation import result_tables, result_words
from experiments.presentation.figure import Figure
from experiments.presentation.result_figures import result_figures
from experiments.presentation.table import Table
from experiments.results.report import Report
from experiments.studies.checks import Status


@dataclass(frozen=True)
class ResultPage:
    context: dict[str, Any]
    tables: list[Table]
    figures: list[Figure]


def result_page(report: Report) -> ResultPage:
    further, exclusions = result_tables.further_views(report), result_tables.exclusions(report)
    tag_effects = result_tables.tag_effects(report)
    start, end, now = map(datetime.fromisoformat, (report["starts_at"], report["ends_at"], report["as_of"]))
    context = {
        "report": report,
        "dates": result_words.dates(report),
        "finding": result_words.key_finding(report),
        "with_everyone": result_words.with_everyone(report),
        "problems": [
            check for check in report["health"] if check["status"] in (Status.ALARM, Status.WARNING)
        ],
        "tag_effects": tag_effects,
        "further": further,
        "exclusions": exclusions,
        "counted_at": now,
        "days_run": max(0, _days(start, now)),
        "days_planned": _days(start, end),
        "lists_shown": report["shown"] and sum(arm["exposures"] for arm in report["shown"].values()),
    }
    tables = [*tag_effects, *further, *exclusions, result_tables.health(report)]
    return ResultPage(context, tables, result_figures(report))


def _days(start: datetime, end: datetime) -> int:
    """The days between two times, rounded up."""
    return -(start - end).days
