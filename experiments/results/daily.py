"""The nightly log of thumbs-up precision, per arm and per density bin."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta

from experiments import stats
from experiments.models import Arm, DailyPrecision, Experiment
from experiments.results.thumb_log import ThumbLog, read_thumb_log
from tagging import clock
from tagging.common.jobs import storing
from tagging.common.locks import wait_for_members
from tagging.models import JobRun

JOB = "log-precision"


def log_precision(run: JobRun | None = None) -> int:
    """Log the missing days of every unfrozen study, and return how many there were."""
    return sum(log_missing_days(experiment) for experiment in Experiment.objects.unfrozen())


def relog_if_revised(experiment: Experiment) -> None:
    """Rewrite the log after an exclusion, a merge or a withdrawal, without waiting for the night."""
    log = experiment.daily_log
    if log.exists() and not log.filter(revision=experiment.revision).exists():
        log_missing_days(experiment)


def log_missing_days(experiment: Experiment) -> int:
    """Log each missing day from the thumbs up to its end, so that a late run writes the same rows."""
    log = experiment.daily_log.filter(revision=experiment.revision)
    logged = dict(log.values_list("day", "through").distinct())
    missing = {day: through for day, through in _days(experiment) if logged.get(day) != through}
    if not missing:
        return 0
    wait_for_members()
    events, arms = read_thumb_log(experiment).after_exclusions(), list(experiment.arms.all())
    rows = {}
    for day, through in missing.items():
        # The last day takes every event, because a thumb can have the same time as an early stop.
        counted = events.last_states(None if through == experiment.closes_at else through)
        rows[day] = list(_rows(experiment, arms, counted, day, through))
    with storing():
        experiment.daily_log.filter(revision__lt=experiment.revision).delete()
        for day, through in missing.items():
            log.filter(day=day, through__lt=through).delete()
            if not log.filter(day=day).exists():  # another process may have logged it meanwhile
                DailyPrecision.objects.bulk_create(rows[day])
    return len(missing)


def _days(experiment: Experiment) -> Iterator[tuple[date, datetime]]:
    """Each day so far, with the time up to which it counts. A panel has no daily log."""
    if experiment.is_panel:
        return
    start, end = experiment.starts_at.astimezone(UTC), min(experiment.closes_at, clock.now())
    while start < end:
        midnight = datetime.combine(start.date() + timedelta(days=1), time(), UTC)
        yield start.date(), min(midnight, end)
        start = midnight


def _rows(
    experiment: Experiment, arms: Sequence[Arm], counted: ThumbLog, day: date, through: datetime
) -> Iterator[DailyPrecision]:
    design = stats.Design(arms=len(arms), planned_raters=experiment.planned_raters, phase=stats.Phase.RUNNING)
    thumbs = counted.thumbs()
    parts = [
        (None, stats.analyse(thumbs, design)),
        *stats.by_density(thumbs, counted.density, design).items(),
    ]
    for number, (edges, analysis) in enumerate(parts):
        for arm, result in zip(arms, analysis.arms, strict=True):
            yield DailyPrecision(
                experiment=experiment,
                revision=experiment.revision,
                day=day,
                through=through,
                arm=arm,
                bin=number,
                density_low=edges.low if edges else None,
                density_high=edges.high if edges else None,
                ups=result.ups,
                thumbs=result.thumbs,
                raters=result.raters,
                precision=result.value,
                low=result.low,
                high=result.high,
            )
