"""A draft's tables: its arms and their models, and how large a gain it could find."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from experiments import stats
from experiments.lifecycle.planning import possible_raters, recent_traffic
from experiments.models import Arm, Experiment, PoolMovie
from experiments.panel.choices import MAX_PARTICIPANTS
from experiments.panel.planning import (
    SECONDS_A_MOVIE,
    SECONDS_A_TAG,
    measure_lists,
    minutes_each,
    planned_design,
    smallest_counts_effect,
)
from experiments.presentation.table import Column, Marked, Table, count, percent, points
from experiments.stats.panel import DISAGREEMENT, STRONG_DISAGREEMENT
from experiments.studies.checks import ships_trained
from experiments.studies.selectors import dates_at_launch
from tagging.models import TrainedModel
from tagging.serving.rankers import site_rankers
from tagging.site.selectors import live_models, worded

NO_TRAFFIC = (
    "Not enough data. The planner needs recent thumbs, up and down, from at least two members. Or state what "
    "you assume: the paper had 45 new raters a week, who gave 31 thumbs each."
)
NO_PLAN = Table("plan", "Plan", [], [])
USUAL_GAINS = (0.02, 0.03, 0.05, 0.07, 0.1)
USUAL_SIZES = (10, 20, 40, 80, 160)


def arms_table(arms: Sequence[Arm]) -> Table:
    live, known, total = live_models(), site_rankers(), sum(arm.weight for arm in arms)
    # In a panel, every participant judges every arm.
    has_shares = not arms[0].experiment.is_panel
    rows = [
        [
            Marked(arm.name, series=arm.position),
            *[arm.weight / total] * has_shares,
            _model(arm.ranker, live.get(arm.ranker)),
            worded(known[arm.ranker].description) if arm.ranker in known else "",
        ]
        for arm in arms
    ]
    columns = [
        Column("Arm"),
        *[Column("Share", percent)] * has_shares,
        Column("Model"),
        Column("What it does"),
    ]
    return Table("models", "Arms and their models", columns, rows)


def browsing_plan(experiment: Experiment, asked: Mapping[str, Any]) -> tuple[str, Table]:
    """The plan as a sentence and a table, from stated assumptions if any, or else from recent thumbs."""
    traffic: stats.Traffic | None
    if raters := asked.get("raters_per_week"):
        thumbs = asked["thumbs_per_rater"]
        traffic = stats.assumed_traffic(raters_per_week=raters, thumbs_per_rater=thumbs)
        basis = f"Assuming {raters:g} new raters a week who give {thumbs:g} thumbs each"
        source = f"{basis}, with the paper's precision and skew"
    elif traffic := recent_traffic(asked["days"]):
        basis = "At the site's recent pace"
        source = f"From {traffic.thumbs:,} thumbs by {traffic.raters:,} members in {traffic.days:.0f} days"
    else:
        return NO_TRAFFIC, NO_PLAN
    gain, weights = asked["gain"] / 100, [arm.weight for arm in experiment.arms.all()]
    need = stats.plan(traffic, gain=gain, weights=weights).at_end
    return _plan_sentence(experiment, basis, gain, need), _plan_table(traffic, source, gain, weights)


def _plan_table(traffic: stats.Traffic, source: str, gain: float, weights: Sequence[int]) -> Table:
    columns = [
        Column("Gain", points),
        Column("Weeks", count),
        Column("Thumbs", count),
        Column("Raters", count),
        Column("Weeks to stop early", count),
    ]
    plans = {size: stats.plan(traffic, gain=size, weights=weights) for size in sorted({*USUAL_GAINS, gain})}
    rows = [
        [size, p.at_end.weeks, p.at_end.thumbs, p.at_end.raters, p.running.weeks] for size, p in plans.items()
    ]
    note = (
        f"{source}, for a 90% chance of finding the gain. "
        "Stopping early relies on the wider running interval. "
        "Members return, so a long study will have fewer raters than shown."
    )
    return Table("plan", "Plan", columns, rows, note)


def _plan_sentence(experiment: Experiment, basis: str, gain: float, need: stats.Need) -> str:
    start, end = dates_at_launch(experiment)
    weeks = max(0.0, (end - start) / timedelta(weeks=1))
    members = possible_raters()
    too_few = f" But only {members:,} of the site’s members can take part, so expect less power."
    return (
        f"{basis}, finding a gain of {100 * gain:g} points takes about "
        f"{_weeks(need.weeks)} and {need.raters:,} raters. This draft runs for {_weeks(round(weeks))}, "
        f"which is {'long enough' if round(weeks) >= need.weeks else 'too short'}."
    ) + too_few * (need.raters > members)


def _weeks(number: int) -> str:
    return "1 week" if number == 1 else f"{number:,} weeks"


def panel_plan(
    experiment: Experiment, pool: Sequence[PoolMovie], asked: Mapping[str, Any]
) -> tuple[str, Table]:
    """The plan as a sentence and a table, from the tags that the arms choose for the pool."""
    columns = [Column("Participants", count), Column("Smallest gain found", points)]
    columns += [Column("If they disagree strongly", points), Column("Answers", count)]
    if not pool:
        return "No movie of the pool has tags yet, so there is nothing to plan from.", NO_PLAN
    panel, people, lists = experiment.panel, experiment.planned_raters, measure_lists(pool)
    disagreement, noise = asked["disagreement"] / 100, asked["noise"]
    design, strong = (
        planned_design(panel, lists, each, noise)
        for each in (disagreement, max(disagreement, STRONG_DISAGREEMENT))
    )
    try:
        gain = stats.panel_gain(participants=people, **design)
        needed, if_strong = (
            stats.panel_participants(gain=asked["gain"] / 100, **d) for d in (design, strong)
        )
    except ValueError as error:
        return str(error), NO_PLAN
    sentence = (
        f"{people:,} people and {panel.movies} movies find a gain of {100 * gain:.1f} points with 80% power, "
        f"in about {minutes_each(panel, lists)} minutes each. "
        f"If they disagree strongly about the arms, that power is "
        f"{stats.panel_power(gain=gain, participants=people, **strong):.0%}. "
        f"A gain of {asked['gain']:g} points takes {needed:,} people, "
        f"or {if_strong:,} if they disagree strongly."
        f"{f' A panel holds at most {MAX_PARTICIPANTS:,}.' * (if_strong > MAX_PARTICIPANTS)}"
    )
    if panel.counts:
        sentence += f" These gains rest on the {panel.headline_movies} movies without counts."
        if effect := smallest_counts_effect(panel, pool, disagreement, noise):
            sentence += f" An effect of counts is found from {100 * effect:.1f} points, with 80% power."
    rows = []
    for size in sorted({*USUAL_SIZES, people, needed}):
        with suppress(ValueError):
            gains = [stats.panel_gain(participants=size, **each) for each in (design, strong)]
            rows.append([size, *gains, size * panel.movies * lists.asked])
    note = (
        f"On the pool’s {len(pool):,} movies, a participant is asked about {lists.asked:.1f} tags a movie, "
        f"and the two arms that differ most differ in {lists.differing:.1f}. The sizes are of those in the "
        "headline, so allow for some who fail their checks. Disagreement is how far one participant’s true "
        f"gain strays from the mean: {100 * DISAGREEMENT:g} points is mild, "
        f"and {100 * STRONG_DISAGREEMENT:g} is strong. Power is the chance of finding a gain that is there. "
        "Noise is the variance of one answer, and 0.25 is a coin toss. "
        "The time assumes "
        f"{SECONDS_A_MOVIE} seconds a movie and {SECONDS_A_TAG} a tag, and that people skip one movie in two."
    )
    return sentence, Table("plan", "Plan", columns, rows, note)


def _model(ranker: str, model: TrainedModel | None) -> str | Marked:
    if not (found := site_rankers().get(ranker)):
        return Marked("missing", badge="failed")
    if model and (model.trained or model.score_file_id):
        labels = f"{model.survey_labels:,} survey ratings and {model.thumb_labels:,} thumbs"
        source = "a file of scores" if model.score_file_id else f"{labels}, to {model.cutoff:%Y-%m-%d}"
        return f"version {model.version}{', pinned' * model.pinned}, from {source}"
    if ships_trained(ranker):
        return "the shipped model"
    return Marked("untrained", badge="warning") if found.learned else "a single feature"
