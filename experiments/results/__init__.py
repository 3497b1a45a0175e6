"""A study's result, from its logs to its frozen copy. The rest of the site uses only the names below.

Readers call `read_report`. Writers who could alter a result work inside `before_change`.

    thumb_log, exposures  count the two logs
    daily                 each day's precision, written nightly
    building, health      the report; `report` has its types
    panel, panel_rows     what a panel's report and export have besides
    panel_thumbs          a closed panel's answers become thumbs
    recruiter_ids         keeps them out of the reasons that staff type
    summary               a report kept in the cache, for studies too large to count on a page
    freezing, rows        the copy under pseudonyms, which never changes
"""

from experiments.results.changing import (
    before_change,
    note_removal,
    note_undone_merge,
    prepare_for_merge,
    remove_credited_thumbs,
)
from experiments.results.daily import JOB as DAILY_JOB
from experiments.results.daily import log_precision, relog_if_small
from experiments.results.freezing import freeze_ended
from experiments.results.health import alarms
from experiments.results.panel_rows import judgement_rows, participant_rows
from experiments.results.reading import read_report, read_rows
from experiments.results.recruiter_ids import erase_ids
from experiments.results.rows import ThumbRow, stamp
from experiments.results.summary import busiest_raters, refresh_summaries
from experiments.results.thumb_log import is_large

__all__ = [
    "DAILY_JOB",
    "ThumbRow",
    "alarms",
    "before_change",
    "busiest_raters",
    "erase_ids",
    "freeze_ended",
    "is_large",
    "judgement_rows",
    "log_precision",
    "note_removal",
    "note_undone_merge",
    "participant_rows",
    "prepare_for_merge",
    "read_report",
    "read_rows",
    "refresh_summaries",
    "relog_if_small",
    "remove_credited_thumbs",
    "stamp",
]
