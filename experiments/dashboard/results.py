"""The list of experiments, an experiment's result page, and its export."""

from tempfile import TemporaryFile

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from experiments import results
from experiments.dashboard.common import file_prefix, frame, get_experiment
from experiments.dashboard.downloadable import render_downloadable, wants_file
from experiments.dashboard.drafts import draft_page
from experiments.export.files import zip_study
from experiments.models import Experiment
from experiments.presentation import records
from experiments.presentation.result import result_context, verdict_context
from experiments.results.report import Report
from experiments.tasks import update_reports
from tagging.common.access import researchers_only
from tagging.common.jobs import wake_worker
from tagging.errors import RefusedError
from tagging.site.selectors import current_site

Reports = list[tuple[Experiment, Report | None]]


@researchers_only
def experiment_page(request: HttpRequest, slug: str) -> HttpResponse:
    experiment = get_experiment(slug)
    if not experiment.launched_at:
        return draft_page(request, experiment)
    # A page's figures and tables come from the report that it stored, and are not counted again.
    stored = results.stored_report(experiment) if wants_file(request) and "as_of" in request.GET else None
    if not (report := stored or results.read_report(experiment)):
        return _being_counted(request, experiment)
    if report.get("hidden"):
        progress = {**frame(experiment), **verdict_context(report)}
        audit = [records.audit_table(experiment)]
        return render_downloadable(request, "experiments/progress.html", progress, tables=audit, prefix=slug)
    page, arm = result_context(report), report["verdict"]["winner"]
    winner = report["arms"][arm]["ranker"] if arm and experiment.is_over else None
    context = {
        **frame(experiment),
        **page,
        "winner": winner,
        "can_promote": winner and winner != current_site().default_ranker and not results.alarms(report),
        "query": f"as_of={report['as_of']}&",
    }
    return render_downloadable(
        request,
        "experiments/study.html",
        context,
        tables=[*page["tables"], records.audit_table(experiment)],
        figures=page["figures"],
        prefix=file_prefix(experiment, report),
        simulated=experiment.simulated,
    )


@researchers_only
def export(request: HttpRequest, slug: str) -> HttpResponseBase:
    experiment = get_experiment(slug)
    if not experiment.launched_at:
        raise Http404("A draft has nothing to export.")
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        zip_study(experiment=experiment, file=file)
    except RefusedError as error:
        file.close()
        messages.error(request, str(error))
        return redirect(experiment)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{slug}{'-simulated' * experiment.simulated}.zip")


def _being_counted(request: HttpRequest, experiment: Experiment) -> HttpResponse:
    wake_worker(update_reports)
    response = render(request, "experiments/counting.html", frame(experiment), status=202)
    response["Refresh"] = "10"
    return response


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
