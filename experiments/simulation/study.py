"""A study on the simulated clock: visits by day, the site's own jobs by night."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from django.conf import settings

from experiments import results
from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment
from experiments.simulation.crowd import Crowd
from experiments.simulation.scenario import Scenario, Visit
from tagging import clock
from tagging.common import jobs
from tagging.common.reading_once import cached_reads
from tagging.serving import refresh
from tagging.training import services as training

DAY = timedelta(days=1)


def draft_study(
    *, slug: str, name: str, rankers: Sequence[str], scenario: Scenario, start: datetime
) -> Experiment:
    return lifecycle.draft_experiment(
        slug=slug,
        name=name,
        rankers=rankers,
        starts_at=start,
        ends_at=start + scenario.days * DAY,
        planned_raters=max(scenario.raters, 1),
        salt=f"simulated-{scenario.seed}",
        simulated=True,
    )


def launch_study(experiment: Experiment) -> None:
    with clock.at(experiment.starts_at):
        lifecycle.launch(experiment=experiment)


def finish_study(experiment: Experiment) -> None:
    with clock.at(experiment.ends_at):
        results.freeze_ended()
    experiment.refresh_from_db()


def run_nightly_jobs() -> None:
    with cached_reads(in_transactions=True):
        refresh.refresh_features()
        jobs.run_nightly(training.JOB, training.train_rankers)
    jobs.run_nightly(results.DAILY_JOB, results.log_precision)


def live_through(
    crowd: Crowd,
    visits: Sequence[Visit],
    *,
    start: datetime,
    end: datetime,
    each_night: Callable[[], None] = run_nightly_jobs,
) -> None:
    """Play the visits and nights up to `end`. `start` is a midnight, and no study starts or ends between."""
    night, made = start + timedelta(hours=settings.TAGLENS_NIGHTLY_HOUR), 0
    while True:
        due = bisect_left(visits, min(night, end), key=lambda visit: visit.at)
        with cached_reads(in_transactions=True):
            for visit in visits[made:due]:
                crowd.make(visit)
        if night >= end:
            return
        with clock.at(night):
            each_night()
        night, made = night + DAY, due


def midnight_before(instant: datetime) -> datetime:
    return instant.replace(hour=0, minute=0, second=0, microsecond=0)
