"""A study's result, from its logs to its frozen copy. Other packages use only the names below.

Requests call `read_report`, and commands call `count_result`. Anything that could alter a final
result must run inside `before_change`.
"""

from experiments.results.changes import (
    before_change,
    note_removal,
    note_undone_merge,
    prepare_for_merge,
    remove_credited_thumbs,
)
from experiments.results.daily import JOB as DAILY_JOB
from experiments.results.daily import log_precision
from experiments.results.freezing import freeze_ended
from experiments.results.panel import headline_tasks
from experiments.results.panel_rows import judgement_rows, participant_rows
from experiments.results.recruiter_ids import erase_ids
from experiments.results.report import alarms
from experiments.results.rows import in_verdict, stamp
from experiments.results.services import JOB as REPORTS_JOB
from experiments.results.services import (
    busiest_raters,
    count_result,
    due_studies,
    read_report,
    stored_report,
    update_reports,
)

__all__ = [
    "DAILY_JOB",
    "REPORTS_JOB",
    "alarms",
    "before_change",
    "busiest_raters",
    "count_result",
    "due_studies",
    "erase_ids",
    "freeze_ended",
    "headline_tasks",
    "in_verdict",
    "judgement_rows",
    "log_precision",
    "note_removal",
    "note_undone_merge",
    "participant_rows",
    "prepare_for_merge",
    "read_report",
    "remove_credited_thumbs",
    "stamp",
    "stored_report",
    "update_reports",
]
