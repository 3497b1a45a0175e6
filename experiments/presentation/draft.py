"""A draft's checklist and plan, for its page and for `experiment check`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import forms

from experiments.lifecycle.checklist import launch_checklist
from experiments.models import Experiment
from experiments.panel.pool import preview_pool
from experiments.presentation import plans
from experiments.presentation.table import Column, Table
from experiments.stats.panel import DISAGREEMENT, USUAL_NOISE
from experiments.studies.checks import Check, Status, why_arms_are_missing
from tagging.models import Movie


class PanelPlannerForm(forms.Form):
    gain = forms.FloatField(label="Gain to find, in points", initial=2, min_value=0.1, max_value=50)
    disagreement = forms.FloatField(
        label="Disagreement, in points", initial=100 * DISAGREEMENT, min_value=0, max_value=50
    )
    noise = forms.FloatField(label="Noise of one answer", initial=USUAL_NOISE, min_value=0.01, max_value=0.5)


class PlannerForm(forms.Form):
    gain = forms.FloatField(label="Gain, in points", initial=7, min_value=0.1, max_value=50)
    days = forms.IntegerField(label="Days of traffic", initial=28, min_value=1, max_value=365)
    raters_per_week = forms.FloatField(
        label="Or assume: new raters a week", required=False, min_value=0.1, max_value=1_000_000
    )
    thumbs_per_rater = forms.FloatField(
        label="and thumbs from each", required=False, min_value=1, max_value=10_000
    )

    def clean(self) -> None:
        given = [self.cleaned_data.get(name) for name in ("raters_per_week", "thumbs_per_rater")]
        if any(given) and not all(given) and not self.errors:
            missing = "thumbs_per_rater" if given[0] else "raters_per_week"
            self.add_error(missing, "To plan from assumptions, state this too.")


@dataclass(frozen=True)
class DraftReview:
    checks: list[Check]
    planner: forms.Form  # if it is not valid, the plan is for its defaults
    plan: str
    tables: list[Table]

    @property
    def blocked(self) -> bool:
        return any(check.status == Status.ALARM for check in self.checks)

    @property
    def warnings(self) -> list[Check]:
        return [check for check in self.checks if check.status == Status.WARNING]


def review_draft(experiment: Experiment, asked: Mapping[str, Any]) -> DraftReview:
    """`asked` overrides any of the planner's default values."""
    form = PanelPlannerForm if experiment.is_panel else PlannerForm
    defaults = {name: field.initial for name, field in form.base_fields.items()}
    planner = form({**defaults, **asked})
    wanted = planner.cleaned_data if planner.is_valid() else defaults
    arms = plans.arms_table(list(experiment.arms.all()))
    if not experiment.is_panel:
        sentence, plan = plans.browsing_plan(experiment, wanted)
        return DraftReview(launch_checklist(experiment), planner, sentence, [arms, plan])
    pool = [] if why_arms_are_missing(experiment) else preview_pool(experiment.panel)
    sentence, plan = plans.panel_plan(experiment, pool, wanted)
    titled = Movie.objects.only("title", "year").in_bulk([each.movie_id for each in pool])
    rows = [[str(titled[each.movie_id]), each.density] for each in pool if each.movie_id in titled]
    movies = Table("pool", "The pool", [Column("Title"), Column("Applications")], rows, empty="It is empty.")
    tables = [arms, plan, movies]
    return DraftReview(launch_checklist(experiment, pool), planner, sentence, tables)
