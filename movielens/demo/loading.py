"""Filling an empty site with the demo. Its dates count back from today."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from random import Random

from experiments import results
from experiments.lifecycle.services import PAPER_ARMS, draft_experiment
from experiments.models import Experiment
from experiments.panel.choices import MAX_PARTICIPANTS, PANEL_ARMS, PanelChoices
from experiments.replication.services import replicate
from experiments.simulation import study
from experiments.simulation.crowd import Crowd
from experiments.simulation.panel import Recruits
from experiments.simulation.scenario import PAPER_DAYS, Scenario, study_visits
from experiments.simulation.study import DAY
from experiments.simulation.taste import Taste
from movielens.demo.catalogue import Film, aptness, read_films
from movielens.demo.community import MEMBERS, Community
from tagging import clock
from tagging.common import jobs
from tagging.datasets.records import LinkRecord, MovieRecord, SynopsisRecord
from tagging.training import services as training
from tagging.transfer.importing import store_records

SEED = 2009
SOURCE = "demo"
SYNOPSIS_CREDIT = "Model-written for this demo."

# The raters are less skewed than the paper's, or one of them would give most of the thumbs.
# RUNNING holds the sizes that the running study has reached so far.
FINISHED = Scenario(members=90, raters=50, page_views=200, days=10, seed=1, median_thumbs=8, skew=0.8)
RUNNING = Scenario(members=180, raters=100, page_views=420, days=21, seed=2, median_thumbs=9, skew=0.9)

PANEL = "try-it"
PANEL_MOVIES = 3
# A running panel shows intervals from 30 finishers on.
PANEL_FINISHERS = 32
PANEL_LASTS = timedelta(days=4 * 365)
PANEL_INFORMATION = (
    "This demo stores your answers and their times, and shows them on its dashboard with those of simulated "
    "participants. You may stop or withdraw at any time."
)


def load_demo() -> None:
    now, films = clock.now(), read_films()
    taste = Taste(SEED, stars=aptness(films))
    second_start = study.midnight_before(now) - RUNNING.days * DAY
    first_start = second_start - FINISHED.days * DAY
    with clock.at(first_start - DAY):
        _store_community(films, taste)
        study.run_nightly_jobs()
    crowd = Crowd(source=SOURCE, taste=taste, rng=Random(SEED))
    with clock.at(first_start):
        pilot = study.draft_study(
            slug="pilot",
            name="Pilot: most applied against extended",
            rankers=("num-item-apps", "extended"),
            scenario=FINISHED,
            start=first_start,
        )
    _run_study(pilot, FINISHED, crowd, end=pilot.ends_at)
    study.finish_study(pilot)
    with clock.at(second_start):
        three_arms = study.draft_study(
            slug="three-arms",
            name="The paper's three arms",
            rankers=PAPER_ARMS,
            scenario=replace(RUNNING, days=PAPER_DAYS, raters=RUNNING.members),
            start=second_start,
        )
    _run_study(three_arms, RUNNING, crowd, end=now)
    _open_panel(taste, now)
    replicate(shuffles=1)


def _store_community(films: list[Film], taste: Taste) -> None:
    community = Community(films, taste, until=clock.now())
    store_records(
        movies=(MovieRecord(film.id, film.title, tuple(film.genres)) for film in films),
        links=(LinkRecord(film.id, film.imdb, film.tmdb) for film in films),
        synopses=(SynopsisRecord(film.id, film.synopsis, SYNOPSIS_CREDIT) for film in films),
        applications=community.applications,
        thumbs=community.thumbs(),
        searches=community.searches(),
        ratings=community.ratings(),
        source=SOURCE,
    )


def _run_study(experiment: Experiment, scenario: Scenario, crowd: Crowd, end: datetime) -> None:
    start, each_night = experiment.starts_at, partial(_night, last=jobs.tonight())
    study.launch_study(experiment)
    crowd.reset()
    visits = study_visits(scenario, start, crowd.rng)
    study.live_through(crowd, visits, start=start, end=end, each_night=each_night)


def _open_panel(taste: Taste, now: datetime) -> None:
    """A short panel with room for every visitor, which simulated people have been taking since yesterday."""
    with clock.at(now - DAY):
        experiment = draft_experiment(
            slug=PANEL,
            name="An open panel",
            rankers=PANEL_ARMS,
            planned_raters=MAX_PARTICIPANTS,
            panel=PanelChoices(movies=PANEL_MOVIES, checks=1, failures_allowed=0),
            salt=f"simulated-{SEED}",
            simulated=True,
            ends_at=now + PANEL_LASTS,
            information=PANEL_INFORMATION,
        )
    study.launch_study(experiment)
    recruits = Recruits(panel=experiment.panel, taste=taste, rng=Random(SEED))
    for newcomer in range(MEMBERS, MEMBERS + PANEL_FINISHERS):
        recruits.take_part(newcomer)


def _night(last: date) -> None:
    """Train only every seventh night, ending with the last, so that the demo builds quickly."""
    if (last - jobs.tonight()).days % 7:
        jobs.run_nightly(training.JOB, lambda run: [])
        jobs.run_nightly(results.DAILY_JOB, results.log_precision)
    else:
        study.run_nightly_jobs()
