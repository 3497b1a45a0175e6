"""A whole simulated study on a site that nobody uses."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from random import Random

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from experiments import results
from experiments.lifecycle.services import draft_experiment, finalise
from experiments.models import Experiment
from experiments.panel.choices import MAX_POOL, MAX_TASKS, PanelChoices
from experiments.simulation import study
from experiments.simulation.crowd import ACTIONS, Crowd
from experiments.simulation.panel import Recruits
from experiments.simulation.scenario import Scenario, study_visits, warm_up_visits
from experiments.simulation.taste import Stars, Taste
from experiments.studies.selectors import overlapping
from tagging import clock
from tagging.common.site import audit, lock_site, update_site
from tagging.errors import RefusedError
from tagging.models import Application, MovieTag, Site, Thumb
from tagging.site.selectors import worded

WARM_UP = timedelta(days=3)
# Longer than a simulated participant takes over the consent or a movie, however many arms there are.
LONGEST_STEP = timedelta(minutes=3)


@transaction.atomic
def simulate(
    *,
    slug: str,
    scenario: Scenario,
    rankers: Sequence[str],
    report: Callable[[int, int], None],
    stars: Stars | None = None,
) -> tuple[Experiment, dict[str, int]]:
    """Simulate a browsing study in one transaction. `report` is called with the nights done and the total."""
    _claim_site()
    start = _free_start(scenario.days * study.DAY)
    with clock.at(start - WARM_UP):
        name = f"{slug} (simulated)"
        experiment = study.draft_study(slug=slug, name=name, rankers=rankers, scenario=scenario, start=start)
        audit(actor=None, subject=experiment.subject, action=f"Began to simulate it: {scenario}")

    def each_night() -> None:
        study.run_nightly_jobs()
        report((clock.now() - start + WARM_UP).days + 1, WARM_UP.days + scenario.days)

    # Seed with a string, since Random ignores the sign of an integer.
    rng = Random(str(scenario.seed))
    before = warm_up_visits(scenario, start - WARM_UP, WARM_UP.days, rng)
    during = study_visits(scenario, start, rng)
    crowd = Crowd(source=f"simulated:{slug}", taste=Taste(scenario.seed, stars=stars), rng=rng)
    study.live_through(crowd, before, start=start - WARM_UP, end=start, each_night=each_night)
    thumbs_before_launch = crowd.actions["thumbs"]
    crowd.reset()
    study.launch_study(experiment)
    study.live_through(crowd, during, start=start, end=experiment.ends_at, each_night=each_night)
    study.finish_study(experiment)
    return experiment, {
        "thumbs_before_launch": thumbs_before_launch,
        **{name: crowd.actions[name] for name in ACTIONS},
    }


@transaction.atomic
def simulate_panel(
    *,
    slug: str,
    participants: int,
    movies: int | None,
    seed: int,
    rankers: Sequence[str],
    report: Callable[[int, int], None],
    stars: Stars | None = None,
) -> Experiment:
    """Simulate a panel in one transaction. `report` is called with the finishers so far and the total."""
    _claim_site()
    # Empty without labels, which leaves the panel its usual pool.
    pool = [movie for movie, _ in Counter(movie for movie, _ in stars or ()).most_common(MAX_POOL)]
    if movies is None:
        tagged = MovieTag.objects.visible().values("movie").distinct()
        movies = min(PanelChoices.movies, len(pool) or tagged.count())
    choices = PanelChoices(movies=movies, pool_ids=pool, checks=min(PanelChoices.checks, movies))
    # Clamp the size so that the date can't overflow. Drafting then refuses a bad size with a clear message.
    steps = min(max(participants * (movies + 1), 0), 2 * MAX_TASKS)
    with clock.at(study.midnight_before(_end_of_history() - steps * LONGEST_STEP)):
        name = f"{slug} (simulated)"
        experiment = draft_experiment(
            slug=slug,
            name=name,
            rankers=rankers,
            planned_raters=participants,
            panel=choices,
            salt=f"simulated-{seed}",
            simulated=True,
        )
        audit(actor=None, subject=experiment.subject, action=f"Began to simulate it: seed {seed}")
        study.run_nightly_jobs()
    study.launch_study(experiment)
    recruits = Recruits(panel=experiment.panel, taste=Taste(seed, stars=stars), rng=Random(str(seed)))
    for number in range(participants):
        recruits.take_part(number)
        report(number + 1, participants)
    with clock.at(recruits.now):
        finalise(experiment=experiment)
        results.freeze_ended()
    experiment.refresh_from_db()
    return experiment


def _claim_site() -> None:
    kind = lock_site().kind
    if kind != Site.Kind.DEMO and User.objects.exists():
        raise RefusedError(
            f"The site in {settings.TAGLENS_HOME} has login accounts, and simulated members never mix with "
            "real ones. Rehearse on a copy of its data in another TAGLENS_HOME (with DATABASE_URL unset):\n"
            "  taglens export_data copy\n"
            "  TAGLENS_HOME=rehearsal taglens import_data copy\n"
            "  TAGLENS_HOME=rehearsal taglens simulate --slug rehearsal"
        )
    if not MovieTag.objects.visible().exists():
        raise RefusedError(
            worded(
                "This site has no tagged movies for members to look at. Load some with `taglens import_data`."
            )
        )
    if kind == Site.Kind.REAL:
        update_site(kind=Site.Kind.SIMULATED, loaded=True)


def _free_start(length: timedelta) -> datetime:
    """A start date such that the study ends with the site's history, or before any study that overlaps."""
    end = _end_of_history()
    while other := overlapping(end - length - WARM_UP, end):
        end = study.midnight_before(other.starts_at) - WARM_UP
    return end - length


def _end_of_history() -> datetime:
    """The midnight before the site's newest event.

    Training compares the times of events, so dates based on today would make the result depend on the day.
    """
    now = clock.now()
    newest = [
        Application.objects.filter(created_at__lte=now).aggregate(at=Max("created_at"))["at"],
        Thumb.objects.filter(set_at__lte=now).aggregate(at=Max("set_at"))["at"],
    ]
    return study.midnight_before(max(filter(None, newest), default=now))
