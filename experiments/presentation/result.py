"""The context of templates/experiments/result.html, for the page and for the exported report."""

import re
from datetime import datetime, timedelta
from math import ceil
from typing import Any

from experiments.presentation import result_tables, result_words
from experiments.presentation.result_figures import result_figures
from experiments.results.report import Report
from experiments.studies.checks import Status

DAY = timedelta(days=1)


def verdict_context(report: Report) -> dict[str, Any]:
    """What even a panel with hidden differences shows."""
    return {
        "report": report,
        "arm_lines": result_words.arm_lines(report),
        "warnings": result_words.warnings(report),
    }


def result_context(report: Report) -> dict[str, Any]:
    further, exclusions = result_tables.further_views(report), result_tables.exclusions(report)
    tag_effects, split_raters = result_tables.tag_effects(report), result_tables.split_raters(report)
    start, end, now = map(datetime.fromisoformat, (report["starts_at"], report["ends_at"], report["as_of"]))
    return {
        **verdict_context(report),
        "analysis": result_words.analysis(report),
        "dates": result_words.dates(report),
        "finding": result_words.key_finding(report),
        "counts_finding": result_words.counts_finding(report),
        "with_everyone": result_words.with_everyone(report),
        # For the methods. A message's first sentence is the finding, and the rest is advice.
        "problems": [
            {**check, "message": re.split(r"(?<=\.) ", check["message"])[0]}
            for check in report["health"]
            if check["status"] in (Status.ALARM, Status.WARNING)
        ],
        "tag_effects": tag_effects,
        "split_raters": split_raters,
        "further": further,
        "exclusions": exclusions,
        "counted_at": now,
        "days_run": max(0, ceil((now - start) / DAY)),
        "days_planned": ceil((end - start) / DAY),
        "lists_shown": report["shown"] and sum(arm["exposures"] for arm in report["shown"].values()),
        "tables": [*tag_effects, *split_raters, *further, *exclusions, result_tables.health(report)],
        "figures": result_figures(report),
    }
