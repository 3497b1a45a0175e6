"""The way in for readers."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from experiments.models import Experiment
from experiments.results.building import brought_up_to_date, build_report
from experiments.results.daily import relog_if_revised
from experiments.results.exposures import count_exposures
from experiments.results.freezing import freeze_if_over, frozen_report
from experiments.results.recruiter_ids import without_ids
from experiments.results.report import Report
from experiments.results.rows import ExposureRow, ThumbRow, exposure_rows, frozen_thumbs, logged_thumbs
from experiments.results.summary import summary_of
from experiments.results.thumb_log import read_thumb_log

FREEZE_SECONDS_ON_A_PAGE = 0.4


class Rows(NamedTuple):
    report: Report
    thumbs: Callable[[], Iterator[ThumbRow]]
    exposures: Iterator[ExposureRow]


def read_report(experiment: Experiment, *, patient: bool = False) -> Report:
    """A launched study's result. One that has ended is frozen first, so that no worker is needed.

    A `patient` reader, such as a command, waits for a fresh count however long it takes. Any other leaves a
    large study to the worker.
    """
    if patient:
        return read_rows(experiment).report
    if freeze_if_over(experiment, seconds=FREEZE_SECONDS_ON_A_PAGE):
        return without_ids(frozen_report(experiment), experiment)
    return without_ids(brought_up_to_date(summary_of(experiment)["report"], experiment), experiment)


def read_rows(experiment: Experiment) -> Rows:
    """The report with the rows behind it, from one reading of the log, so that they agree."""
    if freeze_if_over(experiment, seconds=math.inf):
        report, thumbs = frozen_report(experiment), partial(frozen_thumbs, experiment)
    else:
        count_exposures(experiment)
        relog_if_revised(experiment)
        log = read_thumb_log(experiment)
        report, thumbs = build_report(experiment, log), partial(logged_thumbs, experiment, log)
    return Rows(without_ids(report, experiment), thumbs, exposure_rows(experiment))
