from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from experiments.models import Experiment
from experiments.presentation.overview import growth_figures, jobs_table, models_table
from experiments.presentation.table import percent
from experiments.selectors.community import totals
from experiments.selectors.report import Report
from experiments.services import summaries
from experiments.views.common import finish_what_is_due
from experiments.views.sheets import render_sheet, wants_file
from tagging.access import researchers_only

LATEST = 2


@researchers_only
def overview(request: HttpRequest) -> HttpResponse:
    now, is_page = totals(), not wants_file(request)
    growth = summaries.growth(now, recount=is_page)
    if is_page:
        finish_what_is_due()
    context = {
        "section": "overview",
        "totals": now,
        "share_rated": percent(now.share_rated or 0),
        "counted_at": growth and datetime.fromisoformat(growth["counted_at"]),
        "studies": is_page and _with_reports(_open_ones_first()[:LATEST]),
    }
    figures = growth_figures(growth["rows"] if growth else None)
    tables = [jobs_table(), models_table()]
    return render_sheet(request, "dashboard/overview.html", context, tables=tables, figures=figures)


@researchers_only
def experiment_list(request: HttpRequest) -> HttpResponse:
    finish_what_is_due()
    context = {"section": "experiments", "studies": _with_reports(_open_ones_first())}
    return render(request, "experiments/list.html", context)


def _open_ones_first() -> list[Experiment]:
    experiments = Experiment.objects.prefetch_related("arms").order_by("-starts_at", "-pk")
    return sorted(experiments, key=lambda study: (study.is_over, not study.launched_at))


def _with_reports(experiments: list[Experiment]) -> list[tuple[Experiment, Report | None]]:
    unstarted = (Experiment.State.DRAFT, Experiment.State.SCHEDULED)
    return [
        (study, None if study.state in unstarted else summaries.page_report(study)) for study in experiments
    ]
