"""The list of experiments."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from experiments import results
from experiments.models import Experiment
from experiments.results.report import Report
from tagging.common.access import researchers_only

Reports = list[tuple[Experiment, Report | None]]


@researchers_only
def experiment_list(request: HttpRequest) -> HttpResponse:
    context = {"section": "experiments", "studies": with_reports(open_ones_first())}
    return render(request, "experiments/list.html", context)


def open_ones_first() -> list[Experiment]:
    experiments = Experiment.objects.prefetch_related("arms").order_by("-starts_at", "-pk")
    return sorted(experiments, key=lambda study: (study.is_over, not study.launched_at))


def with_reports(experiments: list[Experiment]) -> Reports:
    unstarted = (Experiment.State.DRAFT, Experiment.State.SCHEDULED)
    return [
        (study, None if study.state in unstarted else results.read_report(study)) for study in experiments
    ]
