"""All that is said of a draft before its launch, on its page and by `experiment check`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.forms import Form

from experiments.dashboard import forms
from experiments.lifecycle.checklist import launch_checklist
from experiments.lifecycle.planning import overlaps
from experiments.models import Experiment
from experiments.panel.checklist import opt_in_checks, panel_checks
from experiments.panel.pool import build_pool
from experiments.presentation import panel_plans, plans
from experiments.presentation.table import Table
from experiments.studies.checks import Check, Status
from experiments.studies.missing import why_arms_are_missing


@dataclass(frozen=True)
class DraftReview:
    checks: list[Check]
    planner: Form  # if it is not valid, the plan is for its defaults
    plan: str
    tables: list[Table]

    @property
    def blocked(self) -> bool:
        return any(check.status == Status.ALARM for check in self.checks)

    @property
    def warnings(self) -> list[Check]:
        return [check for check in self.checks if check.status == Status.WARNING]


def review_draft(experiment: Experiment, asked: Mapping[str, Any]) -> DraftReview:
    """`asked` holds any of the planner's fields."""
    arms = list(experiment.arms.all())
    differences = overlaps(arms)
    checks, tables = launch_checklist(experiment, differences), [plans.arms_table(arms)]
    defaults: Mapping[str, Any] = (
        forms.PANEL_PLANNER_DEFAULTS if experiment.is_panel else forms.PLANNER_DEFAULTS
    )
    planner = (forms.PanelPlannerForm if experiment.is_panel else forms.PlannerForm)({**defaults, **asked})
    wanted = planner.cleaned_data if planner.is_valid() else defaults
    if experiment.is_panel:
        pool = [] if why_arms_are_missing(experiment) else build_pool(experiment.panel)
        checks += panel_checks(experiment, pool)
        sentence, plan = panel_plans.panel_plan(experiment, pool, wanted)
        tables.append(panel_plans.checks_table(pool))
    else:
        checks += opt_in_checks(experiment) if experiment.opt_in else []
        sentence, plan = plans.browsing_plan(experiment, wanted)
    return DraftReview(checks, planner, sentence, [*tables, plans.overlap_table(differences), plan])
